extends: _loss
opset: 22
summary: The negated input at each target's class, times that class's weight.
description: The mean divides by the sum of the weights that were used. If every target is ignored, it is not judged.
reference: opconform_reference.onnx.losses:negative_log_likelihood_loss
inputs:
  input: {}
  target: {dtype: Tind, index_into: c, in_range: true}
  weight: {optional: true, domain: [0, .inf]}
outputs: {loss: {}}
shapes:
  - {input: "n c *s", target: "n *s", weight: c, loss: "*(target.shape if reduction == 'none' else ())"}
examples:
  - inputs: {input: [[-1, -2], [-3, -4], [-5, -6]], target: [0, 1, -100], weight: [1, 3]}
    attributes: {ignore_index: -100}
    outputs: {loss: 3.25}
workloads:
  segmentation: {inputs: {input: {shape: [2, 21, 128, 128]}, target: {shape: [2, 128, 128], dtype: int64}}}
