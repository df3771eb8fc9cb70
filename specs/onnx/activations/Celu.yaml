extends: _activation
opset: 28
summary: "`alpha · (exp(X / alpha) − 1)` where `X` is negative, and `X` elsewhere."
reference: opconform_reference.onnx.activations:celu
attributes:
  alpha: {type: float, default: 1, draw: [1, 2, 0.3, 7]}
requires:
  - {holds: alpha > 0, error: alpha must be positive}
accuracy: {equivalent: [opconform_reference.onnx.activations:celu_by_elu]}
examples:
  - {inputs: {X: [-2, 3]}, attributes: {alpha: 2}, outputs: {Y: [-1.26424, 3]}}
