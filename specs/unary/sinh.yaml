name: sinh
extends: _smooth
aliases: [_sparse_sinh]
summary: The hyperbolic sine.
reference: opconform_reference.unary:sinh
backward:
  doc: "`out_grad · cosh(data)`."
  reference: opconform_reference.unary:sinh_backward
examples:
  - inputs: {data: {csr: [[1, ~]]}}
    outputs: {output: {csr: [[1.1752012, ~]]}}
    out_grad: [[2, 2]]
    gradients: {data: [[3.0861613, 2]]}
