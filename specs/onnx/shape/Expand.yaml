opset: 13
summary: Broadcast a tensor against a shape.
reference: opconform_reference.onnx.shapes:expand
dtypes: {T: [floats, all_integers, bool]}
inputs: {input: {}}
helpers: {expansions: "opconform_reference.onnx.shapes:expansions"}
attributes:
  shape: {type: ints, input: 1, among: expansions(input.shape)}
shapes:
  - {input: "*outer 1 *inner", output: "*broadcast(input.shape, shape)"}
  - {input: "1 *outer 1", output: "*broadcast(input.shape, shape)"}
  - {input: "*outer", output: "*broadcast(input.shape, shape)"}
requires:
  - {holds: "all([length >= 0 for length in shape])", error: no length can be negative}
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {input: [[1], [2]]}
    attributes: {shape: [3]}
    outputs: {output: [[1, 1, 1], [2, 2, 2]]}
workloads:
  heads:
    inputs: {input: {shape: [4, 8, 1, 512, 64]}}
    attributes: {shape: [4, 8, 4, 512, 64]}
