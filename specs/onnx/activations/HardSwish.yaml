extends: _activation
opset: 22
summary: "`X` times its HardSigmoid with a slope of 1/6."
reference: opconform_reference.onnx.activations:hard_swish
accuracy: {equivalent: [opconform_reference.onnx.activations:hard_swish_by_attribute], non_finite: defined}
examples:
  - {inputs: {X: [-4, 1.5, 4]}, outputs: {Y: [0, 1.125, 4]}}
