opset: 25
summary: A matrix whose rows run over the axes before one, and its columns over the rest.
reference: opconform_reference.onnx.shapes:flatten
dtypes: {T: [floats, all_integers, float8, bool]}
inputs: {input: {}}
attributes:
  axis: {type: int, default: 1, among: "range(len(s) + 1) + range(-len(s), 0)"}
shapes:
  - {input: "*s", output: "prod(s[:axis]) prod(s[axis:])"}
requires:
  - {holds: -len(s) <= axis <= len(s), error: the input has no such axis}
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {input: [[[1, 2], [3, 4]]]}
    attributes: {axis: -1}
    outputs: {output: [[1, 2], [3, 4]]}
workloads:
  features:
    inputs: {input: {shape: [64, 512, 7, 7]}}
