name: elemwise_add
extends: _binary_additive
aliases: [_Plus, _add, _plus, _sparse_elemwise_add]
summary: Add two tensors of one shape.
reference: opconform_reference.binary:elemwise_add
backward:
  doc: Each gradient is a copy of the output gradient.
  reference: opconform_reference.binary:elemwise_add_backward
examples:
  - inputs: {lhs: {csr: [[1, ~, 2, ~]]}, rhs: {csr: [[~, 3, 4, ~]]}}
    outputs: {output: {csr: [[1, 3, 6, ~]]}}
    out_grad: [[1, 2, 3, 4]]
    gradients: {lhs: [[1, 2, 3, 4]], rhs: [[1, 2, 3, 4]]}
workloads:
  csr: {tags: [headline]}
