name: power
extends: _binary_filling
aliases: [_power, _Power]
summary: Raise each element of one tensor to the power in another.
description: As C's pow, so anything to the power 0 is 1, and a negative base needs a whole exponent.
reference: opconform_reference.binary:power
dtypes: {T: [floats]}
inputs: {lhs: {doc: The base., domain: [0, .inf]}, rhs: {doc: The exponent.}}
backward:
  doc: >
    The base's gradient is 0 where the exponent is 0. The exponent's is out_grad · lhs^rhs · log(lhs), which is not
    finite unless the base is positive.
  reference: opconform_reference.binary:power_backward
  accuracy: {non_finite: open}
examples:
  - inputs: {lhs: {csr: [[2, ~, ~, -2]]}, rhs: [[3, 0, -1, 0.5]]}
    outputs: {output: [[8, 1, .inf, .nan]]}
  - inputs: {lhs: [1, 0], rhs: [3, 0]}
    outputs: {output: [1, 1]}
    out_grad: [2, 2]
    gradients: {lhs: [6, 0], rhs: [0, -.inf]}
