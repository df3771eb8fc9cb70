extends: _pool
opset: 22
summary: The mean of each window.
description: >-
  With `count_include_pad`, what `ceil_mode` adds beyond the pads may count, as in ONNX's own tests, or not, as in torch.
  A window in which nothing counts is not judged.
  The result is not judged if `auto_pad` makes a padding less than −1, which the standard's formula allows.
reference: opconform_reference.onnx.pooling:average_pool
attributes:
  count_include_pad: {type: bool, default: false}
accuracy:
  equivalent: [opconform_reference.onnx.pooling:average_pool_within_pads]
  open: opconform_reference.onnx.pooling:undefined_averages
examples:
  - {inputs: {X: [[[2, 4, 8]]]}, attributes: {kernel_shape: [2], pads: [1, 0]}, outputs: {Y: [[[2, 3, 6]]]}}
  - inputs: {X: [[[2, 4, 8]]]}
    attributes: {kernel_shape: [2], pads: [1, 0], count_include_pad: true}
    outputs: {Y: [[[1, 3, 6]]]}
