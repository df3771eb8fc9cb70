name: round_ste
extends: _copied_gradient
aliases: [_contrib_round_ste, _sparse__contrib_round_ste]
summary: Round as `round` does, and pass the gradient straight through.
reference: opconform_reference.unary:round_half_away
tags: [unary, surrogate-gradient]
accuracy: {exact: true}
examples:
  - inputs: {data: {csr: [[-1.5, ~, 0.25, 2.5]]}}
    outputs: {output: {csr: [[-2, ~, 0, 3]]}}
    out_grad: [[1, 2, 3, 4]]
    gradients: {data: [[1, 2, 3, 4]]}
