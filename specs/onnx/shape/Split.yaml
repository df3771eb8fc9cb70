opset: 18
summary: Cut a tensor into parts along an axis.
reference: opconform_reference.onnx.slicing:split_up
dtypes: {T: [floats, all_integers, bool]}
inputs: {input: {}}
outputs:
  outputs: {parts: len(split) if split else num_outputs}
helpers:
  splits: opconform_reference.onnx.slicing:splits
  part_lengths: opconform_reference.onnx.slicing:part_lengths
attributes:
  axis: {type: axis, of: input, default: 0}
  split: {type: ints, input: 1, default: ~, among: "splits(n, parts)", doc: The length of each part.}
  num_outputs:
    type: int
    default: ~
    among: "[None if split else parts]"
    doc: The number of equal parts. The last may be shorter.
shapes:
  - input: "*outer n *inner"
    outputs: "*outer part_lengths(n, split, num_outputs)[#] *inner"
    when: axis in (len(outer), -1 - len(inner))
requires:
  - {holds: (split == None) != (num_outputs == None), error: give either split or num_outputs}
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {input: [1, 2, 3, 4, 5]}
    attributes: {num_outputs: 3}
    outputs: {outputs0: [1, 2], outputs1: [3, 4], outputs2: [5]}
workloads:
  qkv:
    inputs: {input: {shape: [4, 512, 2304]}}
    attributes: {axis: -1, num_outputs: 3}
