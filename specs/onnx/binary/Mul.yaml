extends: _a_and_b
opset: 14
summary: The product of two tensors, broadcast.
reference: numpy:multiply
dtypes: {T: [floats, all_integers]}
description: A result that its integer type cannot hold is not judged.
accuracy: {open: "opconform_reference.onnx.elementwise:multiply_overflows"}
examples:
  - inputs: {A: [[1, 2], [3, 4]], B: [10, 20]}
    outputs: {C: [[10, 40], [30, 80]]}
