format: 1
name: dgl_subgraph
aliases: [_contrib_dgl_subgraph]
tags: [graph]
summary: The subgraph that each list of vertices induces.
description: >
  A subgraph has the edges with both ends in its list, and numbers them from 0, row by row. A stored zero is an
  edge like any other. All the subgraphs come first, and then any mappings.
reference: opconform_reference.graph:dgl_subgraph
dtypes: {T: int64, I: [int32, int64]}
inputs:
  graph: {doc: The edge ids.}
  vertices: {dtype: I, index_into: n, repeat: {checked: [1, 2, 3]}, doc: In increasing order.}
attributes:
  num_args: {type: count, default: ~}
  return_mapping: {type: bool}
outputs:
  subgraph: {each: true, doc: The new edge ids.}
  mapping: {each: true, when: return_mapping, doc: "The same edges, with their ids in the graph."}
shapes:
  - {graph: "n n", vertices: "k#", subgraph: "k# k#", mapping: "k# k#"}
errors:
  - out_of_range: vertices
    or_unsorted: true
    doc: A vertex outside 0…n−1, or one that is not greater than the one before it.
storage:
  - in: [csr, dense...]
    out: [csr...]
    pattern: exact
    stores: the edges between listed vertices
    densify: never
otherwise: error
accuracy: {exact: true}
examples:
  - dtype: int64
    inputs: {graph: {csr: [[~, 7, 8], [4, ~, ~], [5, 6, 9]]}, vertices0: [0, 2]}
    attributes: {return_mapping: true}
    outputs: {subgraph0: {csr: [[~, 0], [1, 2]]}, mapping0: {csr: [[~, 8], [5, 9]]}}
workloads:
  half:
    dtype: int64
    inputs:
      graph: {storage: csr, shape: [40000, 40000], stored: 4000000}
      vertices0: {shape: [20000], dtype: int64}
    attributes: {return_mapping: true}
