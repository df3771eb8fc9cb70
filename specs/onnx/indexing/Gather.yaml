opset: 13
summary: The slices at some positions of an axis.
reference: opconform_reference.onnx.indexing:gather
dtypes: {T: [floats, all_integers, bool], Tind: [int32, int64]}
inputs:
  data: {}
  indices: {dtype: Tind, index_into: n, in_range: true, from_end: true}
attributes:
  axis: {type: axis, of: data, default: 0}
shapes:
  - data: "*outer n *inner"
    indices: "*picks"
    output: "*outer *picks *inner"
    when: axis in (len(outer), -1 - len(inner))
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {data: [[1, 2], [3, 4], [5, 6]], indices: [-1, 0]}
    outputs: {output: [[5, 6], [1, 2]]}
workloads:
  embedding:
    inputs: {data: {shape: [30522, 768]}, indices: {shape: [8, 512]}}
bytes: 2 * output.nbytes + indices.nbytes
