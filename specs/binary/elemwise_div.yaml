name: elemwise_div
extends: _binary_filling
aliases: [_Div, _div, _sparse_elemwise_div]
summary: Divide one tensor by another of the same shape.
description: >
  Integer division truncates toward zero and wraps on overflow. The kernel must raise an error for an integer divisor
  that is zero, stored or not.
inputs: {rhs: {values: divisor}}
reference: opconform_reference.binary:elemwise_div
accuracy: {equivalent: [opconform_reference.binary:elemwise_div_by_reciprocal]}
backward:
  doc: The gradients are out_grad / rhs and −out_grad · (lhs / rhs / rhs), with integers divided as in the forward pass.
  reference: opconform_reference.binary:elemwise_div_backward
  accuracy: {equivalent: [opconform_reference.binary:elemwise_div_backward_by_square]}
examples:
  - inputs: {lhs: [[6, 1, 0]], rhs: {csr: [[2, ~, ~]]}}
    outputs: {output: [[3, .inf, .nan]]}
  - {inputs: {lhs: [6], rhs: [2]}, outputs: {output: [3]}, out_grad: [4], gradients: {lhs: [2], rhs: [-6]}}
  - {dtype: int32, inputs: {lhs: [7, -7], rhs: [2, 2]}, outputs: {output: [3, -3]}}
