name: round
extends: _zero_gradient
aliases: [_sparse_round]
summary: The nearest whole number, with halves away from zero.
reference: opconform_reference.unary:round_half_away
examples:
  - inputs: {data: {csr: [[-1.5, ~, 0.25, 2.5]]}}
    outputs: {output: {csr: [[-2, ~, 0, 3]]}}
    out_grad: [[1, 1, 1, 1]]
    gradients: {data: {csr: [[~, ~, ~, ~]]}}
