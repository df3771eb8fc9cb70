# Its derivative is 0 at 0, so the gradient can be sparse although the result is not.
extends: _dense_only
backward:
  storage:
    - {in: [dense, dense], out: [dense]}
    - {in: [csr, csr], out: [csr], pattern: within, stores: the cells that either input stores}
    - {in: [row_sparse, row_sparse], out: [row_sparse], pattern: within, stores: the rows that either input stores}
  # A kernel may skip what the output gradient does not store.
  accuracy: {non_finite: open}
