opset: 14
summary: The upper or the lower triangle of each matrix, with zeros elsewhere.
reference: opconform_reference.onnx.slicing:triangle
dtypes: {T: [floats, all_integers, bool]}
inputs: {input: {}}
attributes:
  k:
    type: int
    input: 1
    default: ~
    among: "[None, 0, 1, -1, 2, n - 1, 1 - m, n + 3, -m - 3]"
    doc: The diagonal at the edge of the triangle. The main one is 0 and those above it are positive.
  upper: {type: bool, default: true}
shapes:
  - {input: "*batch m n", output: "*batch m n"}
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {input: [[1, 2, 3], [4, 5, 6]]}
    attributes: {k: 1}
    outputs: {output: [[0, 2, 3], [0, 0, 6]]}
workloads:
  causal:
    inputs: {input: {shape: [2048, 2048]}}
    attributes: {upper: false}
