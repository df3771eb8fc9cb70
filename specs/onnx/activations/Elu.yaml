extends: _activation
opset: 22
summary: "`alpha · (exp(X) − 1)` where `X` is negative, and `X` elsewhere."
reference: opconform_reference.onnx.activations:elu
attributes:
  alpha: {type: float, default: 1, draw: [1, 2.5, 0.1, -0.5, 0]}
accuracy: {equivalent: [opconform_reference.onnx.activations:elu_by_exp]}
examples:
  - {inputs: {X: [-1, 3]}, attributes: {alpha: 2}, outputs: {Y: [-1.26424, 3]}}
