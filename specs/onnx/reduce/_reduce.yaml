# A reduction over the axes of a second input.
inputs: {data: {}}
outputs: {reduced: {}}
helpers:
  axis_lists: opconform_reference.onnx.reductions:axis_lists
  reduced_shape: opconform_reference.onnx.reductions:reduced_shape
attributes:
  axes: {type: ints, input: 1, of: data, default: ~, among: axis_lists(data.ndim)}
  keepdims: {type: bool, default: true, doc: Whether a reduced axis stays with length 1.}
  noop_with_empty_axes: {type: bool, default: false, doc: "Whether no axes mean none, in place of all."}
shapes:
  - {data: "*s", reduced: "*reduced_shape(s, axes, keepdims, noop_with_empty_axes)"}
workloads:
  rows:
    inputs: {data: {shape: [8, 512, 768]}}
    attributes: {axes: [-1]}
