name: copy
extends: _copied_gradient
aliases: [_copy, identity]
summary: A copy, which keeps stored zeros.
reference: opconform_reference.identity:copy
tags: [identity]
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {data: {csr: [[2, ~, 0]]}}
    outputs: {output: {csr: [[2, ~, 0]]}}
    out_grad: [[1, 2, 3]]
    gradients: {data: [[1, 2, 3]]}
