name: broadcast_mul
extends: _broadcast_scaling
aliases: [_sparse_broadcast_mul]
summary: Multiply two tensors, repeating each along its axes of length 1.
description: Under the csr rule an unstored cell stays zero, even against NaN or infinity.
reference: opconform_reference.binary:elemwise_mul
backward: {reference: opconform_reference.broadcast:broadcast_mul_backward}
examples:
  - inputs: {lhs: {csr: [[1, ~], [2, 3]]}, rhs: [[10, .inf]]}
    outputs: {output: {csr: [[10, ~], [20, .inf]]}}
  - inputs: {lhs: [[1, 2], [3, 4]], rhs: [10, 20]}
    outputs: {output: [[10, 40], [30, 80]]}
    out_grad: [[1, 1], [1, 2]]
    gradients: {lhs: [[10, 20], [10, 40]], rhs: [4, 10]}
