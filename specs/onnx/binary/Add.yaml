extends: _a_and_b
opset: 14
summary: The sum of two tensors, broadcast.
reference: numpy:add
dtypes: {T: [floats, all_integers]}
description: A result that its integer type cannot hold is not judged.
accuracy: {open: "opconform_reference.onnx.elementwise:add_overflows"}
examples:
  - inputs: {A: [[1, 2], [3, 4]], B: [10, 20]}
    outputs: {C: [[11, 22], [13, 24]]}
