extends: _input_to_output
opset: 13
summary: The hyperbolic tangent.
reference: numpy:tanh
dtypes: {T: [floats]}
examples:
  - inputs: {input: [0, 1]}
    outputs: {output: [0, 0.76159416]}
