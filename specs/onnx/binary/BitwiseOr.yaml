extends: _a_and_b
opset: 18
summary: Bitwise or, broadcast.
reference: numpy:bitwise_or
dtypes: {T: [all_integers]}
accuracy: {exact: true}
workloads:
  row:
    dtype: int32
examples:
  - dtype: int32
    inputs: {A: [12, 1], B: [10, 3]}
    outputs: {C: [14, 3]}
