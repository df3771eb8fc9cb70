extends: _pool
opset: 22
summary: The largest value in each window, and optionally where it lies in the flattened input.
description: >-
  Among equal values, any position is right. A window that holds a NaN, or nothing but padding, is not judged.
  The result is not judged if `auto_pad` makes a padding less than −1, which the standard's formula allows.
reference: opconform_reference.onnx.pooling:max_pool
dtypes: {T: [floats, int8, uint8]}
attributes:
  storage_order: {type: bool, default: false, doc: Whether Indices counts the spatial axes in column-major order.}
outputs:
  Indices: {dtype: int64, optional: true}
shapes:
  - &usual
    X: "n c height width"
    Y: &pooled "n c *output_lengths(X.shape[2:], kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)"
    Indices: *pooled
  - {<<: *usual, X: "n c width"}
  - {<<: *usual, X: "n c depth height width"}
  - {<<: *usual, X: "n c *s width", drawn: false}
accuracy: {open: opconform_reference.onnx.pooling:undefined_maxima}
examples:
  - inputs: {X: [[[-1, -3, 2, 5, 4]]]}
    attributes: {kernel_shape: [2], strides: [2], pads: [1, 0], outputs: [Indices]}
    outputs: {Y: [[[-1, 2, 5]]], Indices: [[[0, 2, 3]]]}
workloads:
  resnet-stem:
    tags: [model]
    inputs: {X: {shape: [1, 64, 112, 112]}}
    attributes: {kernel_shape: [3, 3], strides: [2, 2], pads: [1, 1, 1, 1]}
