name: tanh
extends: _smooth_from_output
aliases: [_sparse_tanh]
summary: The hyperbolic tangent.
reference: opconform_reference.unary:tanh
backward:
  doc: "`out_grad · (1 − output²)`."
  reference: opconform_reference.unary:tanh_backward
examples:
  - inputs: {data: {csr: [[.inf, ~]]}}
    outputs: {output: {csr: [[1, ~]]}}
    out_grad: [[2, 2]]
    gradients: {data: [[0, 2]]}
