extends: _x_to_y
opset: 13
summary: One over x.
reference: numpy:reciprocal
dtypes: {T: [floats]}
examples:
  - inputs: {X: [-2, 0.25]}
    outputs: {Y: [-0.5, 4]}
