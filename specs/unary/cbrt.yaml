name: cbrt
extends: _smooth_from_output
aliases: [_sparse_cbrt]
tags: [unary, singular-at-zero]
summary: The real cube root.
reference: opconform_reference.unary:cbrt
backward:
  doc: "`out_grad / (3 · output²)`. It has a pole at 0, and so at every unstored cell."
  reference: opconform_reference.unary:cbrt_backward
examples:
  - inputs: {data: {csr: [[-8, ~]]}}
    outputs: {output: {csr: [[-2, ~]]}}
    out_grad: [[2, 2]]
    gradients: {data: [[0.16666667, .inf]]}
