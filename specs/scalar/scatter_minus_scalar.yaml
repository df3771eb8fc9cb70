name: scatter_minus_scalar
extends: _shift
aliases: [_scatter_minus_scalar]
summary: Subtract a scalar from every stored value. Integers wrap.
reference: opconform_reference.scalar:scatter_minus_scalar
examples:
  - inputs: {data: {csr: [[2, ~]]}}
    attributes: {scalar: 3}
    outputs: {output: {csr: [[-1, ~]]}}
    out_grad: [[1, 2]]
    gradients: {data: [[1, 2]]}
