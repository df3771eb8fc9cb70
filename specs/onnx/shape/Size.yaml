opset: 25
summary: The number of elements.
reference: opconform_reference.onnx.shapes:size_of
dtypes: {T: [floats, all_integers, float8, bool]}
inputs: {data: {}}
outputs: {size: {dtype: int64}}
shapes:
  - {data: "*s", size: ""}
accuracy: {exact: true}
examples:
  - inputs: {data: [[1, 2, 3], [4, 5, 6]]}
    outputs: {size: 6}
workloads:
  activations:
    inputs: {data: {shape: [8, 512, 768]}}
