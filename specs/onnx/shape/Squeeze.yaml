opset: 25
summary: Drop axes of length 1.
reference: opconform_reference.onnx.shapes:squeeze
dtypes: {T: [floats, all_integers, float8, bool]}
inputs: {data: {}}
outputs: {squeezed: {}}
helpers:
  unit_axes: opconform_reference.onnx.shapes:unit_axes
  squeezed_shape: opconform_reference.onnx.shapes:squeezed_shape
attributes:
  axes: {type: ints, input: 1, of: data, default: ~, among: unit_axes(data.shape), doc: Without it all are dropped.}
shapes:
  - {data: "*outer 1 *inner", squeezed: "*squeezed_shape(data.shape, axes)"}
  - {data: "1 *outer 1", squeezed: "*squeezed_shape(data.shape, axes)"}
  - {data: "*outer", squeezed: "*squeezed_shape(data.shape, axes)"}
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {data: [[[1], [2]]]}
    attributes: {axes: [-1]}
    outputs: {squeezed: [[1, 2]]}
workloads:
  pooled:
    inputs: {data: {shape: [256, 2048, 1, 1]}}
    attributes: {axes: [2, 3]}
