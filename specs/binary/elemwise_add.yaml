format: 1
name: elemwise_add
aliases: [_Plus, _add, _plus, _sparse_elemwise_add]
tags: [binary]
summary: Add two tensors of one shape.
reference: opconform_reference.binary:elemwise_add
dtypes: {T: [floats, integers]}
inputs: {lhs: {}, rhs: {}}
shapes:
  - {lhs: "*s", rhs: "*s", output: "*s"}
storage:
  - {in: [dense, dense], out: [dense]}
  - {in: [csr, csr], out: [csr], pattern: within, stores: the cells that either input stores}
  - {in: [row_sparse, row_sparse], out: [row_sparse], pattern: within, stores: the rows that either input stores}
  - {in: [dense, csr|row_sparse], out: [dense], requests: [write, "null"]}
  - {in: [csr|row_sparse, dense], out: [dense], requests: [write, "null"]}
inplace: [lhs, rhs]
examples:
  - inputs: {lhs: {csr: [[1, ~, 2, ~]]}, rhs: {csr: [[~, 3, 4, ~]]}}
    outputs: {output: {csr: [[1, 3, 6, ~]]}}
    out_grad: [[1, 2, 3, 4]]
    gradients: {lhs: [[1, 2, 3, 4]], rhs: [[1, 2, 3, 4]]}
workloads:
  csr:
    tags: [headline]
    inputs:
      lhs: {storage: csr, shape: [40000, 40000], stored: 2000000}
      rhs: {storage: csr, shape: [40000, 40000], stored: 2000000}
  row_sparse:
    inputs:
      lhs: {storage: row_sparse, shape: [400000, 64], stored: 100000}
      rhs: {storage: row_sparse, shape: [400000, 64], stored: 100000}

backward:
  doc: Each gradient is a copy of the output gradient.
  reference: opconform_reference.binary:elemwise_add_backward
  differentiable: [lhs, rhs]
  storage:
    - {in: [dense], out: [dense, dense]}
    - {in: [csr], out: [csr, csr], pattern: same}
    - {in: [row_sparse], out: [row_sparse, row_sparse], pattern: same}
  inplace: [out_grad]
  accuracy: {exact: true}
