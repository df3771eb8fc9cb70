extends: _a_and_b
opset: 14
summary: The quotient of two tensors, broadcast. That of integers is truncated.
reference: opconform_reference.onnx.elementwise:divide
dtypes: {T: [floats, all_integers]}
assumes: ["No integer is divided by 0, and the least one is not divided by −1."]
valid_inputs: opconform_reference.onnx.elementwise:divisible
examples:
  - dtype: int32
    inputs: {A: [7, -7], B: [2]}
    outputs: {C: [3, -3]}
