name: fix
extends: _zero_gradient
aliases: [_sparse_fix]
summary: Round toward zero, as trunc does.
reference: opconform_reference.unary:trunc
examples:
  - inputs: {data: {csr: [[-1.5, ~, 0.25, 2.5]]}}
    outputs: {output: {csr: [[-1, ~, 0, 2]]}}
    out_grad: [[1, 1, 1, 1]]
    gradients: {data: {csr: [[~, ~, ~, ~]]}}
