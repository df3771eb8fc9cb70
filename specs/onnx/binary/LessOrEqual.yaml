extends: _comparison
opset: 16
summary: Whether A is at most B, broadcast.
reference: numpy:less_equal
dtypes: {T: [floats, all_integers]}
examples:
  - inputs: {A: [1, 2, 3], B: 2}
    outputs: {C: [1, 1, 0]}
