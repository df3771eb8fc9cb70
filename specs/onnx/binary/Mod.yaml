extends: _a_and_b
opset: 28
summary: The remainder, with the sign of B, or with `fmod` that of A.
reference: opconform_reference.onnx.elementwise:modulo
dtypes: {T: [floats, all_integers]}
attributes:
  fmod: {type: bool, default: false}
assumes: ["No integer is divided by 0, and the least one is not divided by −1."]
valid_inputs: opconform_reference.onnx.elementwise:divisible
accuracy: {exact: true}
examples:
  - inputs: {A: [7, -7], B: [-3, 3]}
    outputs: {C: [-2, 2]}
