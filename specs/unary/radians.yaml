name: radians
extends: _smooth
aliases: [_sparse_radians]
summary: Convert degrees to radians.
reference: opconform_reference.unary:radians
backward:
  doc: "`out_grad · π / 180`."
  reference: opconform_reference.unary:radians_backward
examples:
  - inputs: {data: {csr: [[180, ~]]}}
    outputs: {output: {csr: [[3.1415927, ~]]}}
    out_grad: [[2, 2]]
    gradients: {data: [[0.034906585, 0.034906585]]}
