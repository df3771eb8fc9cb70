extends: _elementwise
tags: [core, scalar]
description: >
  Only stored values are touched, so an unstored cell stays zero even when the scalar is NaN, infinite or 0.
  Integer arithmetic wraps on overflow, and its division truncates toward zero.
attributes:
  scalar: {type: scalar, default: 1}
requires:
  - {holds: "fits(scalar, dtype)", error: "an integer tensor needs a whole scalar that its type can hold"}
storage:
  - {in: [dense], out: [dense]}
  - {in: [csr], out: [csr], pattern: same}
  - {in: [row_sparse], out: [row_sparse], pattern: same}
  - {in: [coo|bsr], out: [data], pattern: same}
workloads:
  csr:
    inputs: {data: {storage: csr, shape: [40000, 40000], stored: 2000000}}
    attributes: {scalar: 2.5}
  dense:
    inputs: {data: {shape: [2048, 4096]}}
    attributes: {scalar: 2.5}
backward:
  workloads:
    row_sparse:
      inputs:
        data: {storage: row_sparse, shape: [1000000, 64], stored: 1000}
        out_grad: {storage: row_sparse, stored: 100000}
      attributes: {scalar: 2.5}
