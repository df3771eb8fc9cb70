name: scatter_plus_scalar
extends: _shift
aliases: [_scatter_plus_scalar]
summary: Add a scalar to every stored value. Integers wrap.
reference: opconform_reference.scalar:scatter_plus_scalar
examples:
  - inputs: {data: {csr: [[2, ~]]}}
    attributes: {scalar: 3}
    outputs: {output: {csr: [[5, ~]]}}
    out_grad: [[1, 2]]
    gradients: {data: [[1, 2]]}
