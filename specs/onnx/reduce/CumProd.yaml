extends: _running
opset: 26
summary: The running product along an axis.
reference: opconform_reference.onnx.ordering:running_product
dtypes: {T: [floats, int32, int64, uint32, uint64]}
description: A product that overflows or underflows in some order is not judged.
accuracy: {open: "opconform_reference.onnx.ordering:running_product_is_open"}
workloads: {rows: {inputs: {x: {shape: [65536, 32]}}}}
examples:
  - inputs: {x: [2, 3, 4]}
    attributes: {axis: 0, exclusive: true}
    outputs: {y: [1, 2, 6]}
