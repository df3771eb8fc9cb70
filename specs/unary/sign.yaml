name: sign
extends: _sparse_gradient
aliases: [_sparse_sign]
tags: [unary, singular-at-zero]
summary: −1, 0 or 1. The sign of NaN is NaN.
reference: opconform_reference.unary:sign
accuracy: {exact: true}
backward:
  doc: "Zeros, at the jump at 0 too."
  reference: opconform_reference.unary:sign_backward
  accuracy: {exact: true}
examples:
  - inputs: {data: [-2, 0, .nan]}
    outputs: {output: [-1, 0, .nan]}
    out_grad: [5, 5, 5]
    gradients: {data: [0, 0, 0]}
