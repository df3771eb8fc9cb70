name: arcsin
extends: _smooth
aliases: [_sparse_arcsin]
summary: The inverse sine, which is NaN outside −1…1.
reference: opconform_reference.unary:arcsin
inputs: {data: {domain: [-1, 1]}}
backward:
  doc: "`out_grad / √(1 − data²)`. It has poles at ±1, and is NaN beyond them."
  reference: opconform_reference.unary:arcsin_backward
examples:
  - inputs: {data: {csr: [[0.6, ~]]}}
    outputs: {output: {csr: [[0.64350111, ~]]}}
    out_grad: [[2, 2]]
    gradients: {data: [[2.5, 2]]}
