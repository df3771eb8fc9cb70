name: square
extends: _sparse_gradient
aliases: [_sparse_square]
summary: The square. Integers wrap on overflow.
reference: opconform_reference.unary:square
backward:
  doc: "`out_grad · 2 · data`."
  reference: opconform_reference.unary:square_backward
examples:
  - inputs: {data: {csr: [[-2, ~, 3]]}}
    outputs: {output: {csr: [[4, ~, 9]]}}
    out_grad: {csr: [[5, 5, 5]]}
    gradients: {data: {csr: [[-20, 0, 30]]}}
