opset: 25
summary: Insert axes of length 1.
reference: opconform_reference.onnx.shapes:unsqueeze
dtypes: {T: [floats, all_integers, float8, bool]}
inputs: {data: {}}
outputs: {expanded: {}}
helpers: {unsqueezed_shape: "opconform_reference.onnx.shapes:unsqueezed_shape"}
attributes:
  axes:
    type: ints
    input: 1
    among: "[0, -1, len(s), len(s) // 2, -1 - len(s), (0, -1), (len(s) + 1, 0), (-2, -1), (2, 0, 1)]"
    doc: Their places in the result.
shapes:
  - {data: "*s", expanded: "*unsqueezed_shape(s, axes)"}
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {data: [1, 2]}
    attributes: {axes: [-1, 0]}
    outputs: {expanded: [[[1], [2]]]}
workloads:
  activations:
    inputs: {data: {shape: [8, 512, 768]}}
    attributes: {axes: [1]}
