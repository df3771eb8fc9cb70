extends: _input_to_output
opset: 22
summary: The inverse cosine.
reference: numpy:arccos
dtypes: {T: [floats]}
inputs: {input: {domain: [-1, 1]}}
examples:
  - inputs: {input: [1, 0.5]}
    outputs: {output: [0, 1.0471976]}
