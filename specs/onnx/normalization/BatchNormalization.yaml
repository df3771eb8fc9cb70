extends: _normalization
opset: 15
summary: Standardize each channel, with given statistics or with those of the batch, then scale and shift it.
description: In training it also returns the running statistics. Both variances are those of the population.
reference: opconform_reference.onnx.normalization:batch_normalization
dtypes: {T: floats, T1: floats, T2: floats}
usual_dtypes: {T1: [T], T2: [T]}
inputs:
  X: {}
  scale: {dtype: T1}
  B: {dtype: T1}
  input_mean: {dtype: T2}
  input_var: {dtype: T2, domain: [0, .inf]}
attributes:
  momentum: {type: float, default: 0.9, draw: [0.9, 0.25, 0]}
  training_mode: {type: bool, default: false}
outputs:
  Y: {}
  running_mean: {dtype: T2, when: training_mode}
  running_var: {dtype: T2, when: training_mode}
shapes:
  - {X: "n c *s", scale: c, B: c, input_mean: c, input_var: c, Y: "n c *s", running_mean: c, running_var: c}
  - {X: n, scale: 1, B: 1, input_mean: 1, input_var: 1, Y: n, running_mean: 1, running_var: 1}
requires:
  - {holds: not training_mode or X.size > 0, error: an empty batch has no statistics}
examples:
  - inputs: {X: [[1], [5]], scale: [3], B: [1], input_mean: [1], input_var: [3]}
    attributes: {epsilon: 1}
    outputs: {Y: [[1], [7]]}
  - inputs: {X: [[1], [5]], scale: [3], B: [1], input_mean: [1], input_var: [2]}
    attributes: {training_mode: true, momentum: 0.75, epsilon: 0}
    outputs: {Y: [[-2], [4]], running_mean: [1.5], running_var: [2.5]}
workloads:
  resnet-50:
    inputs:
      X: {shape: [8, 256, 56, 56]}
      scale: {shape: [256]}
      B: {shape: [256]}
      input_mean: {shape: [256]}
      input_var: {shape: [256]}
