extends: _comparison
opset: 13
summary: Whether A is less than B, broadcast.
reference: numpy:less
dtypes: {T: [floats, all_integers]}
examples:
  - inputs: {A: [1, 2, 3], B: 2}
    outputs: {C: [1, 0, 0]}
