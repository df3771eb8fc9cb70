extends: _activation
opset: 22
summary: "`gamma` times the Elu of `X`."
reference: opconform_reference.onnx.activations:elu
attributes:
  alpha: {type: float, default: 1.6732631921768188, draw: [1.6732631921768188, 0.25, -2]}
  gamma: {type: float, default: 1.0507010221481323, draw: [1.0507010221481323, 3, -0.5]}
accuracy: {equivalent: [opconform_reference.onnx.activations:elu_by_exp]}
examples:
  - {inputs: {X: [-1, 1]}, outputs: {Y: [-1.11133, 1.0507]}}
