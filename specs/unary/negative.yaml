name: negative
extends: _unary
aliases: [_sparse_negative]
summary: Change the sign. Integers wrap.
reference: opconform_reference.unary:negative
accuracy: {exact: true}
backward: {reference: opconform_reference.unary:negative, accuracy: {exact: true}}
examples:
  - inputs: {data: {csr: [[2, ~]]}}
    outputs: {output: {csr: [[-2, ~]]}}
    out_grad: {csr: [[~, 3]]}
    gradients: {data: {csr: [[~, -3]]}}
