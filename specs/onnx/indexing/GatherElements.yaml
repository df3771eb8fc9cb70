opset: 13
summary: For each index, the element at that position of an axis.
reference: opconform_reference.onnx.indexing:gather_elements
dtypes: {T: [floats, all_integers, bool], Tind: [int32, int64]}
inputs:
  data: {}
  indices: {dtype: Tind, index_into: "data.shape[axis]", in_range: true, from_end: true}
helpers: {elements_fit: "opconform_reference.onnx.indexing:elements_fit"}
attributes:
  axis: {type: axis, of: data, default: 0}
shapes:
  - data: "*outer n *inner"
    indices: "*outer k *inner"
    output: "*outer k *inner"
    when: axis in (len(outer), -1 - len(inner))
  - {data: "(m+1) n (j+2)", indices: "m k j", output: "m k j", when: "axis in (1, -2)"}
  - {data: "*s", indices: "*t", output: "*t", when: "elements_fit(s, t, axis)", drawn: false}
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {data: [[1, 2, 3], [4, 5, 6]], indices: [[2], [-3]]}
    attributes: {axis: 1}
    outputs: {output: [[3], [4]]}
workloads:
  rows:
    inputs: {data: {shape: [2048, 1024]}, indices: {shape: [2048, 1024]}}
    attributes: {axis: 1}
