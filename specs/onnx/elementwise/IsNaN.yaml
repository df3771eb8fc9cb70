extends: _x_to_y
opset: 20
summary: Whether each element is NaN.
reference: numpy:isnan
dtypes: {T: [floats, float8]}
outputs: {Y: {dtype: bool}}
accuracy: {exact: true}
examples:
  - inputs: {X: [1, .nan, .inf]}
    outputs: {Y: [0, 1, 0]}
