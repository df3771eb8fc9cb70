extends: _running
opset: 14
summary: The running sum along an axis.
reference: opconform_reference.onnx.ordering:running_sum
dtypes: {T: [floats, int32, int64, uint32, uint64]}
description: A sum of integers that overflows in some order is not judged.
accuracy: {open: "opconform_reference.onnx.ordering:running_sum_is_open"}
examples:
  - inputs: {x: [1, 2, 4]}
    attributes: {axis: 0}
    outputs: {y: [1, 3, 7]}
  - inputs: {x: [1, 2, 4]}
    attributes: {axis: 0, exclusive: true, reverse: true}
    outputs: {y: [6, 4, 0]}
workloads:
  smollm2-decode:
    tags: [model]
    inputs: {x: {shape: [8, 49152]}}
    attributes: {axis: -1}
  smollm2-decode-bfloat16:
    tags: [bfloat16]
    dtype: bfloat16
    inputs: {x: {shape: [8, 49152]}}
    attributes: {axis: -1}
