extends: _input_to_output
opset: 22
summary: The inverse hyperbolic tangent.
reference: numpy:arctanh
dtypes: {T: [floats]}
inputs: {input: {domain: [-1, 1]}}
examples:
  - inputs: {input: [0, 0.5]}
    outputs: {output: [0, 0.54930614]}
