name: rint
extends: _zero_gradient
aliases: [_sparse_rint]
summary: The nearest whole number, with halves downward.
reference: opconform_reference.unary:round_half_down
examples:
  - inputs: {data: {csr: [[-1.5, ~, 0.25, 2.5]]}}
    outputs: {output: {csr: [[-2, ~, 0, 2]]}}
    out_grad: [[1, 1, 1, 1]]
    gradients: {data: {csr: [[~, ~, ~, ~]]}}
