name: ceil
extends: _zero_gradient
aliases: [_sparse_ceil]
tags: [unary, singular-at-zero]
summary: The least whole number that is not below the value.
reference: opconform_reference.unary:ceil
examples:
  - inputs: {data: {csr: [[-1.5, ~, 0.25, 2.5]]}}
    outputs: {output: {csr: [[-1, ~, 1, 3]]}}
    out_grad: [[1, 1, 1, 1]]
    gradients: {data: {csr: [[~, ~, ~, ~]]}}
