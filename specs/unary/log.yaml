name: log
extends: _dense_only
aliases: [_sparse_log]
tags: [unary, singular-at-zero]
summary: The natural logarithm, which is −∞ at 0 and NaN below.
reference: opconform_reference.unary:log
inputs: {data: {domain: [0, .inf]}}
backward:
  doc: "`out_grad / data`, outside the domain too. It has a pole at 0, and so at every unstored cell."
  reference: opconform_reference.unary:log_backward
  storage:
    - {in: [dense, any], out: [dense]}
    - {in: [any, dense], out: [dense]}
    - {in: [row_sparse, row_sparse], out: [dense]}
  accuracy: {equivalent: [opconform_reference.unary:log_backward_by_reciprocal]}
examples:
  - inputs: {data: [0, 2]}
    outputs: {output: [-.inf, 0.69314718]}
    out_grad: [2, 2]
    gradients: {data: [.inf, 1]}
