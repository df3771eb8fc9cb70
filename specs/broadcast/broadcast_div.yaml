name: broadcast_div
extends: _broadcast_scaling
aliases: [_sparse_broadcast_div]
summary: Divide one tensor by another, repeating each along its axes of length 1.
description: >
  Under the csr rule an unstored cell stays zero whatever the divisor is. Integer division truncates toward zero and
  wraps on overflow. The kernel must raise an error if it has to divide an integer by zero.
inputs: {rhs: {values: divisor}}
reference: opconform_reference.binary:scatter_elemwise_div
storage:
  - {in: [dense, dense], out: [dense]}
  # The dense kernel would refuse an integer zero that meets only unstored cells.
  - in: [csr, dense]
    out: [csr]
    when: rhs.ndim <= 2 and prod(rhs.shape[:-1]) in (1, lhs.shape[0]) and rhs.shape[-1] in (1, lhs.shape[1])
    pattern: same
    densify: never
accuracy: {equivalent: [opconform_reference.binary:scatter_elemwise_div_by_reciprocal]}
backward:
  reference: opconform_reference.broadcast:broadcast_div_backward
  accuracy:
    equivalent:
      - opconform_reference.broadcast:broadcast_div_backward_by_square
      - opconform_reference.broadcast:broadcast_div_backward_dividing_last
examples:
  - inputs: {lhs: {csr: [[4, ~], [6, 3]]}, rhs: [[2, 0]]}
    outputs: {output: {csr: [[2, ~], [3, .inf]]}}
  - inputs: {lhs: [[4, 8]], rhs: [2]}
    outputs: {output: [[2, 4]]}
    out_grad: [[1, 2]]
    gradients: {lhs: [[0.5, 1]], rhs: [-5]}
