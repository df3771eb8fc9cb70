extends: _global_pool
summary: The `p`-norm of each channel of each sample.
reference: opconform_reference.onnx.pooling:global_lp_pool
attributes:
  p: {type: int, default: 2, among: "[2, 1, 3]"}
requires:
  - {holds: p > 0, error: p must be positive}
examples:
  - {inputs: {X: [[[3, -4], [0, 2]]]}, outputs: {Y: [[[5], [2]]]}}
