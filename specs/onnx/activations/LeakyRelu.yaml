extends: _activation
opset: 16
summary: "`alpha · X` where `X` is negative, and `X` elsewhere."
reference: opconform_reference.onnx.activations:leaky_relu
attributes:
  alpha: {type: float, default: 0.01, draw: [0.01, 0.2, 2.5, -0.5, 0, 1]}
examples:
  - {inputs: {X: [-2, 3]}, attributes: {alpha: 0.25}, outputs: {Y: [-0.5, 3]}}
