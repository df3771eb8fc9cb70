name: sin
extends: _smooth
aliases: [_sparse_sin]
summary: The sine of an angle in radians.
reference: opconform_reference.unary:sin
backward:
  doc: "`out_grad · cos(data)`."
  reference: opconform_reference.unary:sin_backward
examples:
  - inputs: {data: {csr: [[1, ~]]}}
    outputs: {output: {csr: [[0.84147098, ~]]}}
    out_grad: [[2, 2]]
    gradients: {data: [[1.0806046, 2]]}
