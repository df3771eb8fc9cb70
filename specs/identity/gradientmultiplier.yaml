name: gradientmultiplier
extends: _unary
aliases: [_contrib_gradientmultiplier]
summary: A copy whose gradient is scaled.
reference: opconform_reference.identity:copy
tags: [identity, surrogate-gradient]
attributes:
  scalar: {type: scalar, default: 1, doc: Scales the gradient only.}
requires:
  - {holds: "fits(scalar, dtype)", error: "an integer tensor needs a whole scalar that its type can hold"}
accuracy: {exact: true, signed_zeros: true}
backward:
  doc: "`out_grad · scalar`, on what the output gradient stores."
  reference: opconform_reference.scalar:mul_scalar
examples:
  - inputs: {data: {csr: [[2, ~, 0]]}}
    attributes: {scalar: -2}
    outputs: {output: {csr: [[2, ~, 0]]}}
    out_grad: {csr: [[~, 1, 3]]}
    gradients: {data: {csr: [[~, -2, -6]]}}
