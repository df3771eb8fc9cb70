extends: _x_to_y
opset: 20
summary: Whether each element is an infinity of a sign that is asked for.
reference: opconform_reference.onnx.elementwise:is_infinite
dtypes: {T: [floats, float8]}
outputs: {Y: {dtype: bool}}
attributes:
  detect_negative: {type: bool, default: true}
  detect_positive: {type: bool, default: true}
accuracy: {exact: true}
examples:
  - inputs: {X: [-.inf, .nan, .inf]}
    attributes: {detect_negative: false}
    outputs: {Y: [0, 0, 1]}
