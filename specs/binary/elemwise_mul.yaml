name: elemwise_mul
extends: _binary_union
aliases: [_Mul, _mul, _sparse_elemwise_mul]
summary: Multiply two tensors of one shape.
description: >
  Under a sparse rule an unstored cell gives zero, even against NaN or infinity. So two sparse tensors need only
  store what both store, though they may store zeros where just one does.
reference: opconform_reference.binary:elemwise_mul
storage:
  - {in: [dense, dense], out: [dense]}
  - {in: [csr, csr], out: [csr], pattern: within, stores: the cells that either input stores, densify: finite}
  - in: [row_sparse, row_sparse]
    out: [row_sparse]
    pattern: within
    stores: the rows that either input stores
    densify: finite
  - {in: [csr|row_sparse, dense], out: [lhs], pattern: same}
  - {in: [dense, csr|row_sparse], out: [rhs], pattern: same}
backward:
  doc: Each gradient is the output gradient times the other input, and so is csr if the other input is.
  reference: opconform_reference.binary:elemwise_mul_backward
  storage:
    - {in: [dense, dense, dense], out: [dense, dense]}
    - {in: [dense, csr, dense], out: [dense, csr], pattern: within, stores: the cells of lhs, densify: finite}
    - {in: [dense, dense, csr], out: [csr, dense], pattern: within, stores: the cells of rhs, densify: finite}
examples:
  - inputs: {lhs: {csr: [[2, ~, 0]]}, rhs: [[3, .nan, 5]]}
    outputs: {output: {csr: [[6, ~, 0]]}}
    out_grad: [[1, 2, 3]]
    gradients: {lhs: [[3, .nan, 15]], rhs: {csr: [[2, ~, 0]]}}
  - inputs: {lhs: {csr: [[2, .inf, ~]]}, rhs: {csr: [[3, ~, ~]]}}
    outputs: {output: {csr: [[6, 0, ~]]}}
bytes: min(total, 3 * output.nbytes)
flops: output.stored
workloads:
  csr_dense:
    inputs: {lhs: {storage: csr, shape: [4096, 4096], stored: 1000000}, rhs: {shape: [4096, 4096]}}
