extends: _comparison
opset: 19
summary: Whether A equals B, broadcast.
reference: numpy:equal
dtypes: {T: [floats, all_integers, bool]}
examples:
  - inputs: {A: [1, 2, 3], B: 2}
    outputs: {C: [0, 1, 0]}
