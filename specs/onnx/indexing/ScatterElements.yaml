extends: _scatter
opset: 29
summary: A copy of the data, with each update at its position of an axis.
reference: opconform_reference.onnx.indexing:scatter_elements
dtypes: {T: [floats, all_integers, bool], Tind: [int32, int64]}
inputs: {indices: {index_into: "data.shape[axis]"}}
helpers: {elements_fit: "opconform_reference.onnx.indexing:elements_fit"}
attributes:
  axis: {type: axis, of: data, default: 0}
  reduction: {among: "reductions_for(dtype, k <= n)"}
shapes:
  - data: "*outer n *inner"
    indices: "*outer k *inner"
    updates: "*outer k *inner"
    output: "*outer n *inner"
    when: axis in (len(outer), -1 - len(inner))
  - {data: "(m+1) n", indices: "m k", updates: "m k", output: "(m+1) n", when: "axis in (1, -1)"}
  - {data: "*s", indices: "*t", updates: "*t", output: "*s", when: "elements_fit(s, t, axis)", drawn: false}
valid_inputs: opconform_reference.onnx.indexing:distinct_elements
accuracy: {open: "opconform_reference.onnx.indexing:scatter_elements_is_open"}
examples:
  - inputs: {data: [1, 2, 3], indices: [-1, 0], updates: [8, 9]}
    outputs: {output: [9, 2, 8]}
  - inputs: {data: [1, 2, 3], indices: [1, 1], updates: [8, 9]}
    attributes: {reduction: add}
    outputs: {output: [1, 19, 3]}
workloads:
  rows:
    inputs: {data: {shape: [1024, 1024]}, indices: {shape: [1024, 64]}, updates: {shape: [1024, 64]}}
    attributes: {axis: 1}
