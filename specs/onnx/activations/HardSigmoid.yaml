extends: _activation
opset: 22
summary: "`alpha · X + beta`, kept between 0 and 1."
reference: opconform_reference.onnx.activations:hard_sigmoid
attributes:
  alpha: {type: float, default: 0.2, draw: [0.2, 0.5, -0.25, 1]}
  beta: {type: float, default: 0.5, draw: [0.5, 0.3, -0.25, 0]}
examples:
  - {inputs: {X: [-3, 1, 3]}, outputs: {Y: [0, 0.7, 1]}}
