extends: _input_to_output
opset: 22
summary: The sine.
reference: numpy:sin
dtypes: {T: [floats]}
examples:
  - inputs: {input: [0, 1]}
    outputs: {output: [0, 0.84147098]}
