extends: _position
opset: 13
summary: The position of the least element along an axis.
reference: opconform_reference.onnx.ordering:position_of_least
dtypes: {T: [floats, all_integers]}
examples:
  - inputs: {data: [[1, 5, 1], [7, 2, 3]]}
    attributes: {axis: 1, keepdims: false, select_last_index: true}
    outputs: {reduced: [2, 1]}
