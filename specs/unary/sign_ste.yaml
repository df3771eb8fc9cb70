name: sign_ste
extends: _copied_gradient
aliases: [_contrib_sign_ste, _sparse__contrib_sign_ste]
summary: The sign as `sign` gives it, with the gradient passed straight through.
reference: opconform_reference.unary:sign
tags: [unary, surrogate-gradient]
accuracy: {exact: true}
examples:
  - inputs: {data: {csr: [[-1.5, ~, 0.25, 2.5]]}}
    outputs: {output: {csr: [[-1, ~, 1, 1]]}}
    out_grad: [[1, 2, 3, 4]]
    gradients: {data: [[1, 2, 3, 4]]}
