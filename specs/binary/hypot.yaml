name: hypot
extends: _binary_union
aliases: [_hypot, _Hypot]
summary: The square root of the sum of two squares.
description: As C's hypot, so the squares neither overflow nor underflow, and an infinity wins over NaN.
reference: opconform_reference.binary:hypot
dtypes: {T: [floats]}
backward:
  doc: Each gradient is out_grad · input / hypot(lhs, rhs), which is NaN where both inputs are 0.
  reference: opconform_reference.binary:hypot_backward
  accuracy: {equivalent: [opconform_reference.binary:hypot_backward_dividing_last]}
examples:
  - inputs: {lhs: {csr: [[3, ~, ~]]}, rhs: {csr: [[4, -2, ~]]}}
    outputs: {output: {csr: [[5, 2, ~]]}}
    out_grad: [[5, 1, 1]]
    gradients: {lhs: [[3, 0, .nan]], rhs: [[4, -1, .nan]]}
