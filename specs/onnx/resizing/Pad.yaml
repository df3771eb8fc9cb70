opset: 25
summary: Add elements at the ends of axes, or remove them where a pad is negative.
description: Elements are removed first. The modes other than `constant` take theirs from what is left.
reference: opconform_reference.onnx.padding:pad
dtypes: {T: [floats, all_integers, bool, float8]}
inputs: {data: {}, constant_value: {optional: true}}
helpers:
  axis_choices: opconform_reference.onnx.padding:axis_choices
  pad_choices: opconform_reference.onnx.padding:pad_choices
  padded_shape: opconform_reference.onnx.padding:padded_shape
attributes:
  mode: {type: choice, choices: [constant, reflect, edge, wrap], default: constant}
  axes: {type: ints, input: 3, default: ~, among: "axis_choices(len(s))"}
  pads: {type: ints, input: 1, among: "pad_choices(s, axes, mode)", doc: "Those before each axis, then those after each."}
shapes:
  - {data: "*s", constant_value: "", output: "*padded_shape(s, pads, axes, mode)"}
  - {data: "*s", constant_value: "1", output: "*padded_shape(s, pads, axes, mode)", drawn: false}
accuracy: {exact: true}
examples:
  - {inputs: {data: [1, 2, 3], constant_value: 9}, attributes: {pads: [2, -1]}, outputs: {output: [9, 9, 1, 2]}}
  - {inputs: {data: [1, 2, 3]}, attributes: {pads: [2, 1], mode: reflect}, outputs: {output: [3, 2, 1, 2, 3, 2]}}
workloads:
  image: {inputs: {data: {shape: [4, 64, 56, 56]}}, attributes: {pads: [0, 0, 1, 1, 0, 0, 1, 1], mode: reflect}}
