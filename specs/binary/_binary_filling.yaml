# Two zeros do not give zero, so the result is dense. An unstored cell is read as 0.
extends: _binary
storage:
  - {in: [dense, dense], out: [dense]}
  - {in: [dense, csr|row_sparse], out: [dense]}
  - {in: [csr|row_sparse, dense], out: [dense]}
  - {in: [row_sparse, row_sparse], out: [dense]}
workloads:
  csr:
    inputs: {lhs: {storage: csr, shape: [2048, 4096], stored: 83886}, rhs: {shape: [2048, 4096]}}
