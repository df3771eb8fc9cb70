extends: _input_to_output
opset: 22
summary: The inverse sine.
reference: numpy:arcsin
dtypes: {T: [floats]}
inputs: {input: {domain: [-1, 1]}}
examples:
  - inputs: {input: [0, 0.5]}
    outputs: {output: [0, 0.52359878]}
