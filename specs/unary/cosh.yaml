name: cosh
extends: _even
aliases: [_sparse_cosh]
summary: The hyperbolic cosine.
reference: opconform_reference.unary:cosh
backward:
  doc: "`out_grad · sinh(data)`."
  reference: opconform_reference.unary:cosh_backward
  accuracy: {equivalent: [opconform_reference.unary:cosh_backward_skipping_zeros]}
examples:
  - inputs: {data: [0, 1]}
    outputs: {output: [1, 1.5430806]}
    out_grad: [2, 2]
    gradients: {data: [0, 2.3504024]}
