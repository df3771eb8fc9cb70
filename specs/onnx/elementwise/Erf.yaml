extends: _input_to_output
opset: 13
summary: The error function.
reference: scipy.special:erf
dtypes: {T: [floats]}
examples:
  - inputs: {input: [0, 1]}
    outputs: {output: [0, 0.84270079]}
