extends: _scatter
opset: 29
summary: A copy of the data, with updates in the elements or slices that tuples of indices select.
reference: opconform_reference.onnx.indexing:scatter_tuples
dtypes: {T: [floats, all_integers, bool], Tind: [int32, int64]}
inputs: {indices: {index_into: "longest(data.shape[:indices.shape[-1]])", doc: Its last axis holds a tuple.}}
helpers: {longest: "opconform_reference.onnx.indexing:longest"}
attributes:
  reduction: {among: "reductions_for(dtype, prod(q) <= prod(data.shape[:indices.shape[-1]]))"}
shapes:
  - {data: "n *t", indices: "*q 1", updates: "*q *t", output: "n *t"}
  - {data: "n m *t", indices: "*q 2", updates: "*q *t", output: "n m *t"}
  - {data: "n m j *t", indices: "*q 3", updates: "*q *t", output: "n m j *t"}
  - {data: "n *t", indices: "*q 0", updates: "*q n *t", output: "n *t", when: len(q) < 2 and len(t) < 2}
  - {data: "*s", indices: "*q k", updates: "*q *s[k:]", output: "*s", when: 0 < len(s) >= k, drawn: false}
valid_inputs: opconform_reference.onnx.indexing:distinct_tuples
accuracy: {open: "opconform_reference.onnx.indexing:scatter_tuples_is_open"}
examples:
  - inputs: {data: [[1, 2], [3, 4]], indices: [[1, 0], [0, -1]], updates: [8, 9]}
    outputs: {output: [[1, 9], [8, 4]]}
workloads:
  rows:
    inputs: {data: {shape: [4096, 256]}, indices: {shape: [1024, 1]}, updates: {shape: [1024, 256]}}
