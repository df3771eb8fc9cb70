name: relu
extends: _sparse_gradient
aliases: [_sparse_relu]
tags: [unary, singular-at-zero]
summary: "`max(data, 0)`. NaN stays NaN."
reference: opconform_reference.unary:relu
accuracy: {exact: true}
backward:
  doc: "The output gradient where the output is positive. It is 0 elsewhere, and so at the kink at 0."
  reference: opconform_reference.unary:relu_backward
  uses: [output]
  inplace: [out_grad, output]
examples:
  - inputs: {data: {csr: [[-2, ~, 3]]}}
    outputs: {output: {csr: [[0, ~, 3]]}}
    out_grad: {csr: [[5, 5, 5]]}
    gradients: {data: {csr: [[0, 0, 5]]}}
