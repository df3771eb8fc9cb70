extends: _normalization
opset: 22
summary: Standardize each channel of each sample, then scale and shift it.
reference: opconform_reference.onnx.normalization:instance_normalization
inputs: {input: {}, scale: {}, B: {}}
shapes:
  - {input: "n c *s w", scale: c, B: c, output: "n c *s w"}
examples:
  - inputs: {input: [[[1, 5], [4, 2]]], scale: [2, 1], B: [0, 10]}
    attributes: {epsilon: 0}
    outputs: {output: [[[-2, 2], [11, 9]]]}
workloads:
  style-transfer: {inputs: {input: {shape: [1, 128, 128, 128]}, scale: {shape: [128]}, B: {shape: [128]}}}
