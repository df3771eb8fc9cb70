# Sums and differences: a dense tensor may meet a sparse one, and the gradients depend on neither.
extends: _binary_union
storage:
  - {in: [dense, dense], out: [dense]}
  - {in: [csr, csr], out: [csr], pattern: within, stores: the cells that either input stores}
  - {in: [row_sparse, row_sparse], out: [row_sparse], pattern: within, stores: the rows that either input stores}
  - {in: [dense, csr|row_sparse], out: [dense], requests: [write, "null"]}
  - {in: [csr|row_sparse, dense], out: [dense], requests: [write, "null"]}
backward:
  uses: []
  storage:
    - {in: [dense], out: [dense, dense]}
    - {in: [csr], out: [csr, csr], pattern: same}
    - {in: [row_sparse], out: [row_sparse, row_sparse], pattern: same}
  accuracy: {exact: true}
