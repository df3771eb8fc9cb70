extends: _comparison
opset: 16
summary: Whether A is at least B, broadcast.
reference: numpy:greater_equal
dtypes: {T: [floats, all_integers]}
examples:
  - inputs: {A: [1, 2, 3], B: 2}
    outputs: {C: [0, 1, 1]}
