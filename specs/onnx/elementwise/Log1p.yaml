extends: _input_to_output
opset: 29
summary: log(1 + x), accurate near 0.
reference: numpy:log1p
dtypes: {T: [floats]}
inputs: {input: {domain: [-1, .inf]}}
examples:
  - inputs: {input: [0, 1]}
    outputs: {output: [0, 0.69314718]}
