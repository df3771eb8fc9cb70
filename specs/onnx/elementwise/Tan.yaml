extends: _input_to_output
opset: 22
summary: The tangent.
reference: numpy:tan
dtypes: {T: [floats]}
examples:
  - inputs: {input: [0, 1]}
    outputs: {output: [0, 1.5574077]}
