extends: _input_to_output
opset: 22
summary: The hyperbolic sine.
reference: numpy:sinh
dtypes: {T: [floats]}
examples:
  - inputs: {input: [0, 1]}
    outputs: {output: [0, 1.1752012]}
