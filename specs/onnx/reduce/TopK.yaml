opset: 24
summary: The K largest or least elements along an axis, and their positions.
reference: opconform_reference.onnx.ordering:top
dtypes: {T: [floats, all_integers]}
description: Of equal values, the earlier comes first.
inputs: {X: {}}
outputs: {Values: {}, Indices: {dtype: int64}}
attributes:
  K: {type: ints, input: 1, among: "[1, min(2, n), min(5, n), (n + 1) // 2, n]"}
  axis: {type: axis, of: X, default: -1}
  largest: {type: bool, default: true}
  sorted:
    type: bool
    default: true
    among: "[True, K != (1,)]"
    doc: Without it the order is open and nothing is judged, so cases turn it off only for one element.
shapes:
  - X: "*outer n *inner"
    Values: "*outer K[0] *inner"
    Indices: "*outer K[0] *inner"
    when: axis in (len(outer), -1 - len(inner))
requires:
  - {holds: "len(K) == 1 and 0 < K[0] <= X.shape[axis]", error: K is one number from 1 to the length of the axis}
assumes: [No value is NaN.]
valid_inputs: opconform_reference.onnx.ordering:without_nan
accuracy: {exact: true, open: "opconform_reference.onnx.ordering:top_is_open"}
examples:
  - inputs: {X: [[1, 5, 3, 5]]}
    attributes: {K: [3]}
    outputs: {Values: [[5, 5, 3]], Indices: [[1, 3, 2]]}
workloads:
  logits:
    inputs: {X: {shape: [64, 32000], distinct: true}}
    attributes: {K: [50]}
  smollm2-decode:
    tags: [model]
    inputs: {X: {shape: [8, 49152], distinct: true}}
    attributes: {K: [50]}
  resnet-classes:
    tags: [model]
    inputs: {X: {shape: [256, 1000], distinct: true}}
    attributes: {K: [5]}
  smollm2-decode-bfloat16:
    tags: [bfloat16]
    dtype: bfloat16
    inputs: {X: {shape: [8, 49152], distinct: true}}
    attributes: {K: [50]}
