name: broadcast_add
extends: _broadcast_additive
aliases: [_sparse_broadcast_add, _sparse_broadcast_plus, broadcast_plus]
summary: Add two tensors, repeating each along its axes of length 1.
reference: opconform_reference.binary:elemwise_add
backward: {reference: opconform_reference.broadcast:broadcast_add_backward}
examples:
  - inputs: {lhs: {csr: [[1, ~], [~, 2]]}, rhs: [10, 20]}
    outputs: {output: [[11, 20], [10, 22]]}
    out_grad: [[1, 2], [3, 4]]
    gradients: {lhs: [[1, 2], [3, 4]], rhs: [4, 6]}
