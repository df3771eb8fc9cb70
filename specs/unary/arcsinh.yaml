name: arcsinh
extends: _smooth
aliases: [_sparse_arcsinh]
summary: The inverse hyperbolic sine.
reference: opconform_reference.unary:arcsinh
backward:
  doc: "`out_grad / √(1 + data²)`."
  reference: opconform_reference.unary:arcsinh_backward
examples:
  - inputs: {data: {csr: [[0.75, ~]]}}
    outputs: {output: {csr: [[0.69314718, ~]]}}
    out_grad: [[2, 2]]
    gradients: {data: [[1.6, 2]]}
