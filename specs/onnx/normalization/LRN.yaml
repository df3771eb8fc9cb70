opset: 13
summary: Divide by `(bias + alpha · s / size) ^ beta`, where `s` sums the squares in `size` neighbouring channels.
description: An even window reaches one channel further up than down.
reference: opconform_reference.onnx.normalization:local_response_normalization
inputs: {X: {}}
attributes:
  size: {type: int, among: "[3, 5, 1, 2, 4]"}
  alpha: {type: float, default: 0.0001, draw: [0.0001, 0.5, 2]}
  beta: {type: float, default: 0.75, draw: [0.75, 0.5, 1.25, 1]}
  bias: {type: float, default: 1, draw: [1, 2, 0.25]}
outputs: {Y: {}}
shapes:
  - {X: "n c h w", Y: "n c h w"}
  - {X: "n c w", Y: "n c w"}
  - {X: "n c d h w", Y: "n c d h w"}
  - {X: "n c *s", Y: "n c *s", drawn: false}
lengths: {c: [1, ~]}
requires:
  - {holds: size > 0 and c > 0, error: size and the number of channels must be positive}
accuracy: {non_finite: defined}
examples:
  - inputs: {X: [[[1], [2]]]}
    attributes: {size: 2, alpha: 2, beta: 1}
    outputs: {Y: [[[0.1666667], [0.4]]]}
workloads:
  alexnet: {inputs: {X: {shape: [4, 96, 55, 55]}}, attributes: {size: 5}}
