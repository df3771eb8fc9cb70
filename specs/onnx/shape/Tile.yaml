opset: 13
summary: Repeat a whole tensor along each axis.
reference: opconform_reference.onnx.shapes:tile
dtypes: {T: [floats, all_integers, bool]}
inputs: {input: {}}
helpers: {repetitions: "opconform_reference.onnx.shapes:repetitions"}
attributes:
  repeats: {type: ints, input: 1, among: repetitions(input.ndim)}
shapes:
  - {input: "*s", output: "*[s[at] * repeats[at] for at in range(len(s))]"}
requires:
  - holds: len(repeats) == len(s) and all([count >= 0 for count in repeats])
    error: repeats has a count for each axis, and none is negative
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {input: [[1, 2]]}
    attributes: {repeats: [2, 2]}
    outputs: {output: [[1, 2, 1, 2], [1, 2, 1, 2]]}
workloads:
  batch:
    inputs: {input: {shape: [1, 512, 768]}}
    attributes: {repeats: [8, 1, 1]}
