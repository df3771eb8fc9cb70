name: minimum
extends: _binary_union
aliases: [_minimum, _Minimum]
summary: The smaller of each two elements, or NaN if either is NaN.
reference: opconform_reference.binary:minimum
accuracy: {exact: true}
backward:
  doc: The output gradient goes to the smaller input, to lhs at a tie, and to neither if one is NaN.
  reference: opconform_reference.binary:minimum_backward
  accuracy: {equivalent: [opconform_reference.binary:minimum_backward_by_mask]}
examples:
  - inputs: {lhs: {csr: [[1, ~, 2, ~]]}, rhs: {csr: [[~, 3, 2, ~]]}}
    outputs: {output: {csr: [[0, 0, 2, ~]]}}
    out_grad: [[1, 2, 3, 4]]
    gradients: {lhs: [[0, 2, 3, 4]], rhs: [[1, 0, 0, 0]]}
