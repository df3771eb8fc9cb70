extends: _activation
opset: 14
summary: "`max(X, 0)`."
description: A NaN stays a NaN.
reference: opconform_reference.onnx.activations:relu
dtypes: {T: [floats, int8, int16, int32, int64]}
accuracy: {exact: true}
examples:
  - {inputs: {X: [-2, 0, 3]}, outputs: {Y: [0, 0, 3]}}
