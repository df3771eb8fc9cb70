extends: _position
opset: 13
summary: The position of the largest element along an axis.
reference: opconform_reference.onnx.ordering:position_of_largest
dtypes: {T: [floats, all_integers]}
examples:
  - inputs: {data: [[1, 5, 5], [7, 2, 3]]}
    attributes: {axis: 1}
    outputs: {reduced: [[1], [0]]}
