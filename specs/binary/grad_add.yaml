name: grad_add
extends: _binary_union
aliases: [_grad_add]
summary: Add two gradients of one shape. It has no gradient of its own.
reference: opconform_reference.binary:elemwise_add
backward: ~
examples:
  - inputs: {lhs: {row_sparse: [[1, 2], ~, ~]}, rhs: {row_sparse: [[3, 4], ~, [5, 6]]}}
    outputs: {output: {row_sparse: [[4, 6], ~, [5, 6]]}}
