opset: 25
summary: The same elements in another shape.
reference: opconform_reference.onnx.shapes:reshape
dtypes: {T: [floats, all_integers, float8, bool]}
inputs: {data: {}}
outputs: {reshaped: {}}
helpers:
  new_shapes: opconform_reference.onnx.shapes:new_shapes
  reshaped_shape: opconform_reference.onnx.shapes:reshaped_shape
attributes:
  shape: {type: ints, input: 1, among: new_shapes(s), doc: "One −1 takes what is left, and a 0 copies a length."}
  allowzero: {type: bool, default: false, doc: Whether a 0 is a length like any other.}
shapes:
  - {data: "*s", reshaped: "*reshaped_shape(s, shape, allowzero)"}
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {data: [[1, 2, 3, 4], [5, 6, 7, 8]]}
    attributes: {shape: [0, -1, 2]}
    outputs: {reshaped: [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]}
workloads:
  heads:
    inputs: {data: {shape: [8, 512, 768]}}
    attributes: {shape: [0, 0, 12, 64]}
