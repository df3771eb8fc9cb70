name: broadcast_sub
extends: _broadcast_additive
aliases: [_sparse_broadcast_sub, _sparse_broadcast_minus, broadcast_minus]
summary: Subtract one tensor from another, repeating each along its axes of length 1.
reference: opconform_reference.binary:elemwise_sub
backward: {reference: opconform_reference.broadcast:broadcast_sub_backward}
examples:
  - inputs: {lhs: [[10], [20]], rhs: [[1, 2]]}
    outputs: {output: [[9, 8], [19, 18]]}
    out_grad: [[1, 2], [3, 4]]
    gradients: {lhs: [[3], [7]], rhs: [[-4, -6]]}
