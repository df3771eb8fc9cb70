extends: _input_to_output
opset: 13
summary: The exponential.
reference: numpy:exp
dtypes: {T: [floats]}
examples:
  - inputs: {input: [0, 1]}
    outputs: {output: [1, 2.7182818]}
