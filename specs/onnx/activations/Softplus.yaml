extends: _activation
opset: 22
summary: "`log(exp(X) + 1)`."
description: It must be finite where the result is, although `exp(X)` overflows.
reference: opconform_reference.onnx.activations:softplus
accuracy: {equivalent: [opconform_reference.onnx.activations:softplus_by_log]}
examples:
  - {inputs: {X: [0, 1, 100]}, outputs: {Y: [0.693147, 1.313262, 100]}}
