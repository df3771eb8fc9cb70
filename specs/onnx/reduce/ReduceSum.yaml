extends: _reduce
opset: 13
summary: The sum over some axes.
reference: opconform_reference.onnx.reductions:total
dtypes: {T: [floats, int32, int64, uint32, uint64]}
description: >
  A sum of integers that overflows in some order is not judged.
accuracy: {open: "opconform_reference.onnx.reductions:total_is_open"}
examples:
  - inputs: {data: [[3, -4], [6, 8]]}
    attributes: {axes: [1]}
    outputs: {reduced: [[-1], [14]]}
