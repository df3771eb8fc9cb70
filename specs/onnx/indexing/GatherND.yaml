opset: 29
summary: The elements or slices that tuples of indices select.
reference: opconform_reference.onnx.indexing:gather_tuples
dtypes: {T: [floats, all_integers, bool], Tind: [int32, int64]}
inputs:
  data: {}
  indices:
    dtype: Tind
    index_into: "longest(data.shape[batch_dims:][:indices.shape[-1]])"
    in_range: true
    from_end: true
    doc: Its last axis holds a tuple.
helpers: {longest: "opconform_reference.onnx.indexing:longest"}
attributes:
  batch_dims: {type: int, default: 0, among: "[0, 1, 2]", doc: How many leading axes the two inputs share.}
shapes:
  - {data: "*b n *t", indices: "*b *q 1", output: "*b *q *t", when: batch_dims == len(b)}
  - {data: "*b n m *t", indices: "*b *q 2", output: "*b *q *t", when: batch_dims == len(b)}
  - {data: "*b n m j *t", indices: "*b *q 3", output: "*b *q *t", when: batch_dims == len(b)}
  - data: "*b *s"
    indices: "*b *q k"
    output: "*b *q *s[k:]"
    when: batch_dims == len(b) and 1 <= k <= len(s)
    drawn: false
assumes: [Each index lies inside its own axis.]
valid_inputs: opconform_reference.onnx.indexing:tuples_in_range
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {data: [[1, 2, 3], [4, 5, 6]], indices: [[1, 0], [0, -1]]}
    outputs: {output: [4, 3]}
workloads:
  positions:
    inputs: {data: {shape: [8, 512, 768]}, indices: {shape: [4096, 2]}}
bytes: 2 * output.nbytes + indices.nbytes
