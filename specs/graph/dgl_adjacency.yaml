format: 1
name: dgl_adjacency
aliases: [_contrib_dgl_adjacency]
tags: [graph]
summary: The adjacency matrix of a graph, with a float32 one for each stored edge id.
reference: opconform_reference.graph:dgl_adjacency
dtypes: {T: int64}
inputs: {data: {}}
outputs: {output: {dtype: float32}}
shapes:
  - {data: "m n", output: "m n"}
storage:
  - {in: [csr], out: [csr], pattern: same, densify: never}
otherwise: error
accuracy: {exact: true}
examples:
  - dtype: int64
    inputs: {data: {csr: [[~, 5], [0, ~]]}}
    outputs: {output: {csr: [[~, 1], [1, ~]]}}
workloads:
  csr:
    dtype: int64
    inputs: {data: {storage: csr, shape: [40000, 40000], stored: 4000000}}
