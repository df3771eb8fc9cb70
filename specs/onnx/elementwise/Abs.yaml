extends: _x_to_y
opset: 13
summary: The absolute value.
reference: numpy:absolute
dtypes: {T: [floats, all_integers]}
description: A result that its integer type cannot hold is not judged.
accuracy: {exact: true, open: "opconform_reference.onnx.elementwise:absolute_overflows"}
examples:
  - inputs: {X: [-2, 0, 3]}
    outputs: {Y: [2, 0, 3]}
