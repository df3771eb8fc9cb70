name: minus_scalar
extends: _shift
aliases: [_minus_scalar, _MinusScalar]
summary: Subtract a scalar from every cell, stored or not. Integers wrap.
reference: opconform_reference.scalar:minus_scalar
storage:
  - {in: [dense], out: [dense]}
  - in: [csr|row_sparse|coo|bsr]
    out: [data]
    when: scalar == 0
    pattern: same
    reference: opconform_reference.scalar:scatter_minus_scalar
  - {in: [csr|row_sparse|coo|bsr], out: [dense]}
workloads:
  csr:
    inputs: {data: {shape: [2048, 4096], stored: 83886}}
examples:
  - inputs: {data: {csr: [[2, ~]]}}
    attributes: {scalar: 3}
    outputs: {output: [[-1, -3]]}
    out_grad: [[1, 2]]
    gradients: {data: [[1, 2]]}
  - inputs: {data: {csr: [[2, ~]]}}
    attributes: {scalar: 0}
    outputs: {output: {csr: [[2, ~]]}}
