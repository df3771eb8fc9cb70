opset: 13
summary: A regular part of some axes.
reference: opconform_reference.onnx.slicing:sliced
dtypes: {T: [floats, all_integers, bool]}
description: >
  A negative start or end counts from the end, and is then clamped to the axis. With a negative step, a start
  before the axis means its first element.
inputs: {data: {}}
helpers:
  sliced_axes: opconform_reference.onnx.slicing:sliced_axes
  slice_steps: opconform_reference.onnx.slicing:slice_steps
  slice_bounds: opconform_reference.onnx.slicing:slice_bounds
  sliced_shape: opconform_reference.onnx.slicing:sliced_shape
attributes:
  axes: {type: ints, input: 3, of: data, default: ~, among: sliced_axes(data.ndim)}
  steps: {type: ints, input: 4, default: ~, among: "slice_steps(data.ndim, axes)"}
  starts: {type: ints, input: 1, among: "slice_bounds(s, axes, steps, None)"}
  ends: {type: ints, input: 2, among: "slice_bounds(s, axes, steps, starts)"}
shapes:
  - {data: "*s", output: "*sliced_shape(s, starts, ends, axes, steps)"}
bytes: 2 * output.nbytes
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {data: [[1, 2, 3, 4], [5, 6, 7, 8]]}
    attributes: {starts: [-1], ends: [0], axes: [1], steps: [-2]}
    outputs: {output: [[4, 2], [8, 6]]}
workloads:
  half:
    inputs: {data: {shape: [8, 12, 512, 64]}}
    attributes: {starts: [32], ends: [64], axes: [-1]}
