opset: 25
summary: The lengths of some or all axes.
reference: opconform_reference.onnx.shapes:shape_of
dtypes: {T: [floats, all_integers, float8, bool]}
inputs: {data: {}}
outputs: {shape: {dtype: int64}}
attributes:
  start: {type: int, default: 0, among: "[0, 1, -1, -2, 9, -9]"}
  end: {type: int, default: ~, among: "[None, 2, -1, 0, 9, -9]"}
shapes:
  - {data: "*s", shape: "len(s[start:end])"}
accuracy: {exact: true}
examples:
  - inputs: {data: [[[1, 2, 3], [4, 5, 6]]]}
    attributes: {start: 1}
    outputs: {shape: [2, 3]}
workloads:
  activations:
    inputs: {data: {shape: [8, 512, 768]}}
