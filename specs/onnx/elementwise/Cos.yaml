extends: _input_to_output
opset: 22
summary: The cosine.
reference: numpy:cos
dtypes: {T: [floats]}
examples:
  - inputs: {input: [0, 1]}
    outputs: {output: [1, 0.54030231]}
