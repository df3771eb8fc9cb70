extends: _x_to_y
opset: 13
summary: The square root.
reference: numpy:sqrt
dtypes: {T: [floats]}
inputs: {X: {domain: [0, .inf]}}
examples:
  - inputs: {X: [4, 0.25]}
    outputs: {Y: [2, 0.5]}
