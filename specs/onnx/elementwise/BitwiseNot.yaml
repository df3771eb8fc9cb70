extends: _x_to_y
opset: 18
summary: Flip every bit.
reference: numpy:invert
dtypes: {T: [all_integers]}
accuracy: {exact: true}
workloads: {activations: {dtype: uint8}}
examples:
  - dtype: uint8
    inputs: {X: [0, 5]}
    outputs: {Y: [255, 250]}
