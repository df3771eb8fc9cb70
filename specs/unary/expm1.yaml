name: expm1
extends: _smooth
aliases: [_sparse_expm1]
summary: "`exp(data) − 1`, accurate near 0."
reference: opconform_reference.unary:expm1
backward:
  doc: "`out_grad · exp(data)`."
  reference: opconform_reference.unary:expm1_backward
examples:
  - inputs: {data: {csr: [[1, ~]]}}
    outputs: {output: {csr: [[1.7182818, ~]]}}
    out_grad: [[2, 2]]
    gradients: {data: [[5.4365637, 2]]}
