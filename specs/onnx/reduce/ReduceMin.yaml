extends: _reduce
opset: 20
summary: The least element over some axes.
reference: opconform_reference.onnx.reductions:minimum
dtypes: {T: [floats, int32, int64, int8, uint8, uint32, uint64, bool]}
description: >
  The least of nothing is the type's greatest value. A result that meets a NaN is not judged.
accuracy: {exact: true, open: "opconform_reference.onnx.reductions:meets_nan"}
examples:
  - inputs: {data: [[3, -4], [6, 8]]}
    attributes: {axes: [1]}
    outputs: {reduced: [[-4], [6]]}
