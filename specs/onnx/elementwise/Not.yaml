extends: _x_to_y
opset: 1
summary: Logical negation.
reference: numpy:logical_not
dtypes: {T: [bool]}
accuracy: {exact: true}
workloads: {activations: {dtype: bool}}
examples:
  - dtype: bool
    inputs: {X: [1, 0]}
    outputs: {Y: [0, 1]}
