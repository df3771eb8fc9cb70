extends: _input_to_output
opset: 22
summary: The hyperbolic cosine.
reference: numpy:cosh
dtypes: {T: [floats]}
examples:
  - inputs: {input: [0, 1]}
    outputs: {output: [1, 1.5430806]}
