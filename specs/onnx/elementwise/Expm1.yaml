extends: _input_to_output
opset: 29
summary: exp(x) − 1, accurate near 0.
reference: numpy:expm1
dtypes: {T: [floats]}
examples:
  - inputs: {input: [0, 1]}
    outputs: {output: [0, 1.7182818]}
