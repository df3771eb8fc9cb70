extends: _input_to_output
opset: 22
summary: The inverse hyperbolic cosine.
reference: numpy:arccosh
dtypes: {T: [floats]}
inputs: {input: {domain: [1, .inf]}}
examples:
  - inputs: {input: [1, 2]}
    outputs: {output: [0, 1.3169579]}
