extends: _x_to_y
opset: 22
summary: Round to the nearest whole number, and a half to the even one.
reference: numpy:rint
dtypes: {T: [floats]}
accuracy: {exact: true}
examples:
  - inputs: {X: [-1.5, 0.5, 2.5, 2.75]}
    outputs: {Y: [-2, 0, 2, 3]}
