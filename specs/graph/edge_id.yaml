format: 1
name: edge_id
aliases: [_contrib_edge_id]
tags: [graph]
summary: The value that a csr matrix stores at each (u, v), or −1 where it stores none.
description: A stored zero is an edge like any other. Floating vertices are truncated toward zero.
reference: opconform_reference.graph:edge_id
dtypes: {T: [floats, int8, int32, int64], I: [floats, integers]}
inputs:
  data: {}
  u: {dtype: I, index_into: m, doc: The rows.}
  v: {dtype: I, index_into: n, doc: The columns.}
shapes:
  - {data: "m n", u: k, v: k, output: k}
assumes: [Floating vertices are finite.]
errors:
  - {out_of_range: u, doc: "A row outside 0…m−1, tested after truncation."}
  - {out_of_range: v, doc: "A column outside 0…n−1, tested after truncation."}
storage:
  - {in: [csr, dense, dense], out: [dense], densify: never}
otherwise: error
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {data: {csr: [[~, 5], [0, ~]]}, u: [0, 0, 1], v: [1, 0, 0]}
    outputs: {output: [5, -1, 0]}
workloads:
  csr:
    inputs:
      data: {storage: csr, shape: [8000, 8000], stored: 4000000}
      u: {shape: [1000000], dtype: int64}
      v: {shape: [1000000], dtype: int64}
