extends: _x_to_y
opset: 13
summary: Round down to a whole number.
reference: numpy:floor
dtypes: {T: [floats]}
accuracy: {exact: true}
examples:
  - inputs: {X: [-1.5, 0.25, 2]}
    outputs: {Y: [-2, 0, 2]}
