# Two zeros give zero, so two sparse tensors of one storage type give a sparse result.
extends: _binary
storage:
  - {in: [dense, dense], out: [dense]}
  - {in: [csr, csr], out: [csr], pattern: within, stores: the cells that either input stores}
  - {in: [row_sparse, row_sparse], out: [row_sparse], pattern: within, stores: the rows that either input stores}
workloads:
  csr:
    inputs:
      lhs: {storage: csr, shape: [40000, 40000], stored: 2000000}
      rhs: {storage: csr, shape: [40000, 40000], stored: 2000000}
  row_sparse:
    inputs:
      lhs: {storage: row_sparse, shape: [400000, 64], stored: 100000}
      rhs: {storage: row_sparse, shape: [400000, 64], stored: 100000}
