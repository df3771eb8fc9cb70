extends: _activation
opset: 13
summary: "`1 / (1 + exp(−X))`."
reference: opconform_reference.onnx.activations:sigmoid
accuracy: {equivalent: [opconform_reference.unary:sigmoid_by_tanh], overflow: avoided}
examples:
  - {inputs: {X: [0, 1, .inf]}, outputs: {Y: [0.5, 0.731059, 1]}}
