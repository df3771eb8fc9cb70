name: stop_gradient
extends: _zero_gradient
aliases: [BlockGrad, _sparse_stop_gradient]
summary: A copy through which no gradient flows.
reference: opconform_reference.identity:copy
tags: [identity, surrogate-gradient]
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {data: {csr: [[2, ~, 0]]}}
    outputs: {output: {csr: [[2, ~, 0]]}}
    out_grad: [[1, 2, 3]]
    gradients: {data: {csr: [[~, ~, ~]]}}
