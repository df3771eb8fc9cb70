name: make_loss
extends: _unary
aliases: [_sparse_make_loss]
summary: A copy that counts as a loss, and so starts the backward pass.
reference: opconform_reference.identity:copy
tags: [identity, surrogate-gradient]
accuracy: {exact: true, signed_zeros: true}
backward:
  doc: "Ones. The output gradient is ignored."
  reference: opconform_reference.identity:make_loss_backward
  uses: [data]
  storage:
    - {in: [any, dense], out: [dense]}
  accuracy: {exact: true}
examples:
  - inputs: {data: [2, 0]}
    outputs: {output: [2, 0]}
    out_grad: [9, 9]
    gradients: {data: [1, 1]}
