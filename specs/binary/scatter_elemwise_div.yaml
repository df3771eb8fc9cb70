name: scatter_elemwise_div
extends: _binary
aliases: [_scatter_elemwise_div]
summary: Divide the rows that a row_sparse tensor stores by those of another tensor.
description: >
  A row that lhs lacks stays zero whatever the divisor is, and an unstored cell of rhs is read as 0. Dense tensors are
  divided as by elemwise_div. The kernel must raise an error for an integer divisor that is zero in a row that it divides.
inputs: {rhs: {values: divisor}}
reference: opconform_reference.binary:scatter_elemwise_div
storage:
  - {in: [dense, dense], out: [dense]}
  # The dense kernel would refuse an integer zero in a row that is not divided.
  - {in: [row_sparse, dense|csr|row_sparse], out: [row_sparse], pattern: same, densify: never}
accuracy: {equivalent: [opconform_reference.binary:scatter_elemwise_div_by_reciprocal]}
backward:
  doc: The gradients are out_grad / rhs and −out_grad · (lhs / rhs / rhs), with integers divided as in the forward pass.
  reference: opconform_reference.binary:elemwise_div_backward
  accuracy: {equivalent: [opconform_reference.binary:elemwise_div_backward_by_square]}
examples:
  - inputs: {lhs: {row_sparse: [[6, 8], ~, [1, -1]]}, rhs: {row_sparse: [[2, 4], [0, .nan], ~]}}
    outputs: {output: {row_sparse: [[3, 2], ~, [.inf, -.inf]]}}
bytes: min(total, 3 * output.nbytes)
flops: output.stored
workloads:
  row_sparse:
    inputs: {lhs: {storage: row_sparse, shape: [200000, 64], stored: 100000}, rhs: {shape: [200000, 64]}}
