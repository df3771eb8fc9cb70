name: sqrt
extends: _smooth_from_output
aliases: [_sparse_sqrt]
tags: [unary, singular-at-zero]
summary: The square root, which is NaN below 0.
reference: opconform_reference.unary:sqrt
inputs: {data: {domain: [0, .inf]}}
backward:
  doc: "`out_grad / (2 · output)`. It has a pole at 0, and so at every unstored cell."
  reference: opconform_reference.unary:sqrt_backward
examples:
  - inputs: {data: {csr: [[4, ~]]}}
    outputs: {output: {csr: [[2, ~]]}}
    out_grad: [[2, 2]]
    gradients: {data: [[0.5, .inf]]}
