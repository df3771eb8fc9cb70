opset: 13
summary: The coordinates of the elements that are not zero, one in each column.
reference: opconform_reference.onnx.indexing:nonzero
dtypes: {T: [floats, all_integers, bool]}
inputs: {X: {}}
outputs: {Y: {dtype: int64, largest_shape: true}}
shapes:
  - {X: "*s", Y: "len(s) prod(s)"}
accuracy: {exact: true}
examples:
  - inputs: {X: [[0, 5], [7, 0]]}
    outputs: {Y: [[0, 1], [1, 0]]}
workloads:
  mask:
    dtype: bool
    inputs: {X: {shape: [1024, 1024]}}
