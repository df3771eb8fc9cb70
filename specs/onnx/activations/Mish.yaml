extends: _activation
opset: 22
summary: "`X · tanh(softplus(X))`."
reference: opconform_reference.onnx.activations:mish
accuracy: {equivalent: [opconform_reference.onnx.activations:mish_by_log], non_finite: defined}
examples:
  - {inputs: {X: [-1, 0, 1]}, outputs: {Y: [-0.3034015, 0, 0.8650984]}}
