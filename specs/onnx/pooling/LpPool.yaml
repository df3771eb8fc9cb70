extends: _pool
opset: 22
summary: The `p`-norm of each window.
description: The result is not judged if `auto_pad` makes a padding less than −1, which the standard's formula allows.
reference: opconform_reference.onnx.pooling:lp_pool
attributes:
  p: {type: int, default: 2, among: "[2, 1, 3]"}
requires:
  - {holds: "prod(X.shape[2:]) > 0", error: a spatial axis cannot be empty}
  - {holds: p > 0, error: p must be positive}
accuracy: {open: opconform_reference.onnx.pooling:unplaced_windows}
examples:
  - {inputs: {X: [[[3, -4, 0]]]}, attributes: {kernel_shape: [2]}, outputs: {Y: [[[5, 4]]]}}
