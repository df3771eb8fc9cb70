extends: _a_and_b
opset: 14
summary: The difference of two tensors, broadcast.
reference: numpy:subtract
dtypes: {T: [floats, all_integers]}
description: A result that its integer type cannot hold is not judged.
accuracy: {open: "opconform_reference.onnx.elementwise:subtract_overflows"}
examples:
  - inputs: {A: [[1, 2], [3, 4]], B: [10, 20]}
    outputs: {C: [[-9, -18], [-7, -16]]}
