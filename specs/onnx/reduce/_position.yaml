description: A position among values with a NaN is not judged.
inputs: {data: {}}
outputs: {reduced: {dtype: int64}}
attributes:
  axis: {type: axis, of: data, default: 0}
  keepdims: {type: bool, default: true, doc: Whether the axis stays with length 1.}
  select_last_index: {type: bool, default: false, doc: Whether the last of equal values wins.}
shapes:
  - data: "*outer n *inner"
    reduced: "*outer *((1,) if keepdims else ()) *inner"
    when: axis in (len(outer), -1 - len(inner))
requires:
  - {holds: n > 0, error: an empty axis has no positions}
accuracy: {exact: true, open: "opconform_reference.onnx.ordering:position_is_open"}
workloads:
  logits:
    inputs: {data: {shape: [64, 32000]}}
    attributes: {axis: -1}
