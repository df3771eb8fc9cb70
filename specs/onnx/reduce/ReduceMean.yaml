extends: _reduce
opset: 18
summary: The mean over some axes.
reference: opconform_reference.onnx.reductions:mean
dtypes: {T: [floats, int32, int64, uint32, uint64]}
description: >
  The mean of nothing is not judged. That of integers is rounded down, and is not judged if it is a negative
  fraction or its sum can overflow.
accuracy:
  equivalent: ["opconform_reference.onnx.reductions:mean_by_reciprocal"]
  open: opconform_reference.onnx.reductions:mean_is_open
examples:
  - inputs: {data: [[3, -4], [6, 8]]}
    attributes: {axes: [1]}
    outputs: {reduced: [[-0.5], [7]]}
