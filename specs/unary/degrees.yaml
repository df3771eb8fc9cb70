name: degrees
extends: _smooth
aliases: [_sparse_degrees]
summary: Convert radians to degrees.
reference: opconform_reference.unary:degrees
backward:
  doc: "`out_grad · 180 / π`."
  reference: opconform_reference.unary:degrees_backward
examples:
  - inputs: {data: {csr: [[1, ~]]}}
    outputs: {output: {csr: [[57.29578, ~]]}}
    out_grad: [[2, 2]]
    gradients: {data: [[114.59156, 114.59156]]}
