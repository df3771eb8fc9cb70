extends: _input_to_output
opset: 22
summary: The inverse tangent.
reference: numpy:arctan
dtypes: {T: [floats]}
examples:
  - inputs: {input: [0, 1]}
    outputs: {output: [0, 0.78539816]}
