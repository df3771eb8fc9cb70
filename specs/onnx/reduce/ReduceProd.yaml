extends: _reduce
opset: 18
summary: The product over some axes.
reference: opconform_reference.onnx.reductions:product
dtypes: {T: [floats, int32, int64, uint32, uint64]}
description: >
  A product that overflows or underflows in some order is not judged.
accuracy: {open: "opconform_reference.onnx.reductions:product_is_open"}
examples:
  - inputs: {data: [[3, -4], [6, 8]]}
    attributes: {axes: [1]}
    outputs: {reduced: [[-12], [48]]}
