extends: _comparison
opset: 13
summary: Whether A is greater than B, broadcast.
reference: numpy:greater
dtypes: {T: [floats, all_integers]}
examples:
  - inputs: {A: [1, 2, 3], B: 2}
    outputs: {C: [0, 0, 1]}
