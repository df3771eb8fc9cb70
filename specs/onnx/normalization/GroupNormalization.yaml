extends: _normalization
opset: 21
summary: Standardize each group of channels of each sample, then scale and shift each channel.
description: >-
  A kernel may standardize in `stash_type`, and scale and shift in the tensor's own type. The variance is the mean
  squared deviation. The mean square less the squared mean cancels where the mean is large, and fails there.
reference: opconform_reference.onnx.normalization:group_normalization
inputs: {X: {}, scale: {}, bias: {}}
attributes:
  num_groups: {type: int, among: "[1, 2, 3, 8]"}
  stash_type: {type: dtype, choices: [float32, float64, float16, bfloat16], default: float32, draw: [float32, float64]}
outputs: {Y: {}}
shapes:
  - {X: "n (num_groups*c) *s", scale: (num_groups*c), bias: (num_groups*c), Y: "n (num_groups*c) *s"}
requires:
  - {holds: num_groups > 0, error: num_groups must be positive}
  - {holds: "prod(X.shape[1:]) > 0", error: an empty group has no statistics}
examples:
  - inputs: {X: [[1, 5, 4, 2]], scale: [1, 2, 3, 4], bias: [0, 0, 0, 10]}
    attributes: {num_groups: 2, epsilon: 0}
    outputs: {Y: [[-1, 2, 3, 6]]}
workloads:
  diffusion-unet:
    inputs: {X: {shape: [1, 320, 64, 64]}, scale: {shape: [320]}, bias: {shape: [320]}}
    attributes: {num_groups: 32}
