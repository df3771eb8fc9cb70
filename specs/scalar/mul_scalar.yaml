name: mul_scalar
extends: _scalar
aliases: [_mul_scalar, _MulScalar]
summary: Multiply every stored value by a scalar.
reference: opconform_reference.scalar:mul_scalar
backward: {reference: opconform_reference.scalar:mul_scalar}
examples:
  - inputs: {data: {csr: [[2, ~], [~, -1]]}}
    attributes: {scalar: .inf}
    outputs: {output: {csr: [[.inf, ~], [~, -.inf]]}}
  - inputs: {data: [1, 2]}
    attributes: {scalar: 3}
    outputs: {output: [3, 6]}
    out_grad: [1, -1]
    gradients: {data: [3, -3]}
