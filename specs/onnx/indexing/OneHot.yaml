opset: 28
summary: For each index, a vector that is off everywhere but there.
reference: opconform_reference.onnx.indexing:one_hot
dtypes: {T: [floats, all_integers, bool], T1: [float32, float64, float16, all_integers]}
description: An index is truncated, and a negative one counts from the end. One outside the depth turns nothing on.
inputs:
  indices: {dtype: T1, index_into: depth}
  values: {doc: "The value for off, and that for on."}
attributes:
  depth: {type: int, input: 1, among: "[3, 1, 10, 33]"}
  axis: {type: int, default: -1, among: "range(-1, len(s) + 1) + range(-1 - len(s), -1)"}
shapes:
  - {indices: "*s", values: "2", output: "*s[:axis % (len(s) + 1)] depth *s[axis % (len(s) + 1):]"}
requires:
  - {holds: len(s) > 0, error: "the indices need an axis, as the standard's shape inference demands"}
  - {holds: depth > 0, error: the depth must be positive}
  - {holds: -1 - len(s) <= axis <= len(s), error: the result has no such axis}
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {indices: [1, -1, 5], values: [0, 7]}
    attributes: {depth: 3}
    outputs: {output: [[0, 7, 0], [0, 0, 7], [0, 0, 0]]}
workloads:
  labels:
    inputs: {indices: {shape: [4096]}, values: {shape: [2]}}
    attributes: {depth: 1000}
