name: maximum
extends: _binary_union
aliases: [_maximum, _Maximum]
summary: The larger of each two elements, or NaN if either is NaN.
reference: opconform_reference.binary:maximum
accuracy: {exact: true}
backward:
  doc: The output gradient goes to the larger input, to lhs at a tie, and to neither if one is NaN.
  reference: opconform_reference.binary:maximum_backward
  accuracy: {equivalent: [opconform_reference.binary:maximum_backward_by_mask]}
examples:
  - inputs: {lhs: {csr: [[1, ~, 2, ~]]}, rhs: {csr: [[~, 3, 2, ~]]}}
    outputs: {output: {csr: [[1, 3, 2, ~]]}}
    out_grad: [[1, 2, 3, 4]]
    gradients: {lhs: [[1, 0, 3, 4]], rhs: [[0, 2, 0, 0]]}
