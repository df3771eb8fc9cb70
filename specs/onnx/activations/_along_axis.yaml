opset: 13
inputs: {input: {}}
attributes:
  axis: {type: axis, of: input, default: -1}
shapes:
  - {input: "*s", output: "*s"}
workloads:
  attention-scores: {inputs: {input: {shape: [4, 12, 128, 128]}}}
  vocabulary: {inputs: {input: {shape: [32, 32000]}}}
