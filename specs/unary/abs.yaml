name: abs
extends: _sparse_gradient
aliases: [_sparse_abs]
summary: The absolute value. That of the least signed integer wraps to itself.
reference: opconform_reference.unary:absolute
accuracy: {exact: true}
backward:
  doc: "`out_grad · sign(data)`, which is 0 at the kink at 0."
  reference: opconform_reference.unary:abs_backward
examples:
  - inputs: {data: {csr: [[-2, ~, 3]]}}
    outputs: {output: {csr: [[2, ~, 3]]}}
    out_grad: {csr: [[5, 5, 5]]}
    gradients: {data: {csr: [[-5, 0, 5]]}}
