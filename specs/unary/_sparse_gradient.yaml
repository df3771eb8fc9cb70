# Two tensors of one sparse storage type give a sparse gradient.
extends: _unary
backward:
  uses: [data]
  storage:
    - {in: [dense, dense], out: [dense]}
    - {in: [csr, csr], out: [csr], pattern: within, stores: the cells that either input stores}
    - {in: [row_sparse, row_sparse], out: [row_sparse], pattern: within, stores: the rows that either input stores}
  inplace: [out_grad, data]
  # One kernel multiplies by a zero where another selects it, or skips what the output gradient does not store.
  accuracy: {non_finite: open}
