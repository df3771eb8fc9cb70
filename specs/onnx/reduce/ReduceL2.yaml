extends: _reduce
opset: 18
summary: The root of the sum of squares over some axes.
reference: opconform_reference.onnx.reductions:length
dtypes: {T: [floats, int32, int64, uint32, uint64]}
description: >
  That of integers is rounded down. From 2,048 on it is not judged, as the standard takes the root in float32.
accuracy: {open: "opconform_reference.onnx.reductions:length_is_open"}
examples:
  - inputs: {data: [[3, -4], [6, 8]]}
    attributes: {axes: [1]}
    outputs: {reduced: [[5], [10]]}
