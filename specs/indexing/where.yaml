format: 1
name: where
aliases: [_sparse_where]
tags: [core, indexing]
summary: Pick from x where the condition holds, and from y elsewhere.
description: >
  Every value but zero is true, NaN included. A stored zero is false, like an unstored cell.
  A 1-D condition picks whole slices along axis 0.
reference: opconform_reference.indexing:where
dtypes: {T: [floats, integers], C: [floats, integers]}
inputs:
  condition: {dtype: C, values: truth}
  x: {doc: Taken where the condition is true.}
  y: {doc: Taken where it is false.}
shapes:
  - {condition: "*s", x: "*s", y: "*s", output: "*s"}
  - {condition: "n", x: "n *s", y: "n *s", output: "n *s"}
storage:
  - {in: [dense, dense, dense], out: [dense]}
  - {in: [csr, dense, dense], out: [dense], requests: [write, "null"]}
inplace: [condition, x, y]
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {condition: {csr: [[1, ~], [0, .nan]]}, x: [[1, 2], [3, 4]], y: [[5, 6], [7, 8]]}
    outputs: {output: [[1, 6], [7, 4]]}
    out_grad: [[1, 2], [3, 4]]
    gradients: {x: [[1, 0], [0, 4]], y: [[0, 2], [3, 0]]}
  - doc: A 1-D condition picks rows.
    inputs: {condition: [0, 1], x: [[1, 2], [3, 4]], y: [[5, 6], [7, 8]]}
    outputs: {output: [[5, 6], [3, 4]]}
bytes: total - x.nbytes if condition.stype == 'csr' else total
workloads:
  csr:
    tags: [headline]
    inputs:
      condition: {storage: csr, shape: [4096, 4096], stored: 167772}
      x: {shape: [4096, 4096]}
      y: {shape: [4096, 4096]}
  dense:
    inputs: {condition: {shape: [2048, 4096]}, x: {shape: [2048, 4096]}, y: {shape: [2048, 4096]}}

backward:
  doc: Each gradient is the output gradient where its input was picked, and zero elsewhere.
  reference: opconform_reference.indexing:where_backward
  uses: [condition]
  differentiable: [x, y]
  zeros: {condition: same}
  storage:
    - {in: [dense, dense], out: [~, dense, dense]}
    - {in: [dense, csr], out: [~, dense, dense], requests: [write, "null"]}
  inplace: [out_grad]
  accuracy: {exact: true}
  workloads:
    csr:
      inputs:
        condition: {storage: csr, shape: [2048, 4096], stored: 83886}
        x: {shape: [2048, 4096]}
        y: {shape: [2048, 4096]}
