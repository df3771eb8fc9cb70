extends: _x_to_y
opset: 13
summary: Round up to a whole number.
reference: numpy:ceil
dtypes: {T: [floats]}
accuracy: {exact: true}
examples:
  - inputs: {X: [-1.5, 0.25, 2]}
    outputs: {Y: [-1, 1, 2]}
