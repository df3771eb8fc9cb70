name: plus_scalar
extends: _shift
aliases: [_plus_scalar, _PlusScalar]
summary: Add a scalar to every cell, stored or not. Integers wrap.
reference: opconform_reference.scalar:plus_scalar
storage:
  - {in: [dense], out: [dense]}
  - in: [csr|row_sparse|coo|bsr]
    out: [data]
    when: scalar == 0
    pattern: same
    reference: opconform_reference.scalar:scatter_plus_scalar
  - {in: [csr|row_sparse|coo|bsr], out: [dense]}
workloads:
  csr:
    inputs: {data: {shape: [2048, 4096], stored: 83886}}
examples:
  - inputs: {data: {csr: [[2, ~]]}}
    attributes: {scalar: 3}
    outputs: {output: [[5, 3]]}
    out_grad: [[1, 2]]
    gradients: {data: [[1, 2]]}
  - inputs: {data: {csr: [[2, ~]]}}
    attributes: {scalar: 0}
    outputs: {output: {csr: [[2, ~]]}}
