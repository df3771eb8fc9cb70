extends: _input_to_output
opset: 13
summary: The natural logarithm.
reference: numpy:log
dtypes: {T: [floats]}
inputs: {input: {domain: [0, .inf]}}
examples:
  - inputs: {input: [1, 2]}
    outputs: {output: [0, 0.69314718]}
