name: elemwise_sub
extends: _binary_additive
aliases: [_Minus, _minus, _sparse_elemwise_sub, _sub]
summary: Subtract one tensor from another of the same shape.
reference: opconform_reference.binary:elemwise_sub
backward:
  doc: The gradients are the output gradient and its negative.
  reference: opconform_reference.binary:elemwise_sub_backward
examples:
  - inputs: {lhs: {csr: [[1, ~, 2, ~]]}, rhs: {csr: [[~, 3, 4, ~]]}}
    outputs: {output: {csr: [[1, -3, -2, ~]]}}
    out_grad: [[1, 2, 3, 4]]
    gradients: {lhs: [[1, 2, 3, 4]], rhs: [[-1, -2, -3, -4]]}
