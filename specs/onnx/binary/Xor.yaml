extends: _a_and_b
opset: 7
summary: Logical exclusive or, broadcast.
reference: numpy:logical_xor
dtypes: {T: [bool]}
accuracy: {exact: true}
workloads:
  row:
    dtype: bool
examples:
  - dtype: bool
    inputs: {A: [0, 0, 1, 1], B: [0, 1, 0, 1]}
    outputs: {C: [0, 1, 1, 0]}
