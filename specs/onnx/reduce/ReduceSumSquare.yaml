extends: _reduce
opset: 18
summary: The sum of squares over some axes.
reference: opconform_reference.onnx.reductions:square_sum
dtypes: {T: [floats, int32, int64, uint32, uint64]}
description: >
  A sum of integers that overflows in some order is not judged.
accuracy: {open: "opconform_reference.onnx.reductions:square_sum_is_open"}
examples:
  - inputs: {data: [[3, -4], [6, 8]]}
    attributes: {axes: [1]}
    outputs: {reduced: [[25], [100]]}
