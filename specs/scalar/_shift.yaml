# Adding or subtracting a scalar.
extends: _copied_gradient
tags: [scalar]
attributes:
  scalar: {type: scalar, default: 1}
requires:
  - {holds: "fits(scalar, dtype)", error: "an integer tensor needs a whole scalar that its type can hold"}
storage:
  - {in: [dense], out: [dense]}
  - {in: [csr], out: [csr], pattern: same}
  - {in: [row_sparse], out: [row_sparse], pattern: same}
  - {in: [coo|bsr], out: [data], pattern: same}
