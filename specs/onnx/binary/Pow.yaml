extends: _x_and_y
opset: 15
summary: X to the power of Y, broadcast.
reference: opconform_reference.onnx.elementwise:power
dtypes: {T: [floats, int32, int64], T1: [floats, all_integers]}
description: A result that its integer type cannot hold is not judged.
inputs: {Y: {dtype: T1}}
assumes:
  - An integer has a whole exponent that is not negative. Cases keep it below 8.
  - The exponent of a float is a number that the float's type holds too.
valid_inputs: opconform_reference.onnx.elementwise:usable_exponents
accuracy: {open: "opconform_reference.onnx.elementwise:power_overflows"}
examples:
  - inputs: {X: [2, 9], Y: [3, 0.5]}
    outputs: {Z: [8, 3]}
