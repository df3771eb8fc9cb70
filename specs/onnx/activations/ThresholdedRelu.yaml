extends: _activation
opset: 22
summary: "`X` where it exceeds `alpha`, and 0 elsewhere."
description: A 16-bit kernel may round `alpha` to its type.
reference: opconform_reference.onnx.activations:thresholded_relu
attributes:
  alpha: {type: scalar, default: 1, draw: [1, 0.5, 2.25, -1.5, 0, 0.1]}
examples:
  - {inputs: {X: [-2, 1, 1.5]}, outputs: {Y: [0, 0, 1.5]}}
