opset: 22
summary: Divide by the 1-norm or the 2-norm along an axis. A slice of zeros stays zero.
reference: opconform_reference.onnx.normalization:lp_normalization
inputs: {input: {}}
attributes:
  axis: {type: axis, of: input, default: -1}
  p: {type: int, default: 2, draw: [1, 2]}
shapes:
  - {input: "*s", output: "*s"}
accuracy: {non_finite: defined}
examples:
  - {inputs: {input: [[3, -4], [0, 0]]}, outputs: {output: [[0.6, -0.8], [0, 0]]}}
workloads:
  embeddings: {inputs: {input: {shape: [1024, 768]}}}
