name: sigmoid
extends: _dense_only
aliases: [_sparse_sigmoid]
summary: "`1 / (1 + exp(−data))`."
reference: opconform_reference.unary:sigmoid
accuracy: {equivalent: [opconform_reference.unary:sigmoid_by_tanh], overflow: avoided}
backward:
  doc: "`out_grad · output · (1 − output)`."
  reference: opconform_reference.unary:sigmoid_backward
  uses: [output]
  inplace: [out_grad, output]
  storage:
    - {in: [dense, dense], out: [dense]}
examples:
  - inputs: {data: [0, .inf]}
    outputs: {output: [0.5, 1]}
    out_grad: [2, 2]
    gradients: {data: [0.5, 0]}
