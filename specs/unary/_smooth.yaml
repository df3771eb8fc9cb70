# A function of floats whose gradient is dense: unstored cells are read as zeros, poles included.
extends: _unary
dtypes: {T: floats}
backward:
  uses: [data]
  storage:
    - {in: [dense, any], out: [dense]}
    - {in: [any, dense], out: [dense]}
    - {in: [row_sparse, row_sparse], out: [dense]}
  inplace: [out_grad, data]
  workloads:
    row_sparse:
      inputs: {data: {storage: row_sparse, shape: [65536, 64], stored: 16384}, out_grad: {}}
