extends: _x_to_y
opset: 13
summary: The negative.
reference: numpy:negative
dtypes: {T: [floats, int32, int64, int8, int16]}
description: A result that its integer type cannot hold is not judged.
accuracy: {exact: true, open: "opconform_reference.onnx.elementwise:negative_overflows"}
examples:
  - inputs: {X: [-2, 0, 3]}
    outputs: {Y: [2, 0, -3]}
