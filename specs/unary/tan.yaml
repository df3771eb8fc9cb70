name: tan
extends: _smooth_from_output
aliases: [_sparse_tan]
summary: The tangent of an angle in radians.
reference: opconform_reference.unary:tan
backward:
  doc: "`out_grad · (1 + output²)`. No float lies on a pole."
  reference: opconform_reference.unary:tan_backward
examples:
  - inputs: {data: {csr: [[1, ~]]}}
    outputs: {output: {csr: [[1.5574077, ~]]}}
    out_grad: [[2, 2]]
    gradients: {data: [[6.8510376, 2]]}
