opset: 24
summary: A copy of a cache of keys or values, with an update written at a position for each batch entry.
reference: opconform_reference.onnx.indexing:write_to_cache
dtypes: {T: [floats, all_integers, float8, bool]}
inputs:
  past_cache: {}
  update: {}
  write_indices: {dtype: int64, optional: true, doc: Where each update starts. Without it they start at 0.}
outputs: {present_cache: {}}
attributes:
  axis: {type: axis, of: past_cache, default: -2}
  mode: {type: choice, choices: [linear, circular], default: linear, doc: Whether an update wraps around.}
shapes:
  - past_cache: "b *outer n *inner"
    update: "b *outer k *inner"
    write_indices: "b"
    present_cache: "b *outer n *inner"
    when: axis in (1 + len(outer), -1 - len(inner)) and k <= n
assumes: ["No write index is negative, and a linear update ends inside the cache."]
valid_inputs: opconform_reference.onnx.indexing:starts_in_cache
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {past_cache: [[1, 2, 3]], update: [[8, 9]], write_indices: [2]}
    attributes: {axis: 1, mode: circular}
    outputs: {present_cache: [[9, 2, 8]]}
workloads:
  decode:
    inputs: {past_cache: {shape: [4, 8, 1024, 64]}, update: {shape: [4, 8, 1, 64]}, write_indices: {shape: [4]}}
