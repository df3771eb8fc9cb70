name: floor
extends: _zero_gradient
aliases: [_sparse_floor]
tags: [unary, singular-at-zero]
summary: The greatest whole number that is not above the value.
reference: opconform_reference.unary:floor
examples:
  - inputs: {data: {csr: [[-1.5, ~, 0.25, 2.5]]}}
    outputs: {output: {csr: [[-2, ~, 0, 2]]}}
    out_grad: [[1, 1, 1, 1]]
    gradients: {data: {csr: [[~, ~, ~, ~]]}}
