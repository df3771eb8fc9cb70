name: clip
extends: _unary
aliases: [_npi_clip, _sparse_clip]
summary: Limit every value to a range. NaN stays NaN.
reference: opconform_reference.scalar:clip
tags: [scalar, singular-at-zero]
attributes:
  a_min: {type: scalar, draw: [0, 1, -1, -2.5, -0.1, 0.5, -.inf]}
  a_max: {type: scalar, draw: [2, 50, 1.5, 0.1, 0, -0.5, .inf]}
requires:
  - {holds: a_min <= a_max, error: "the bounds must be in order, and not NaN"}
  - {holds: "fits(a_min, dtype) and fits(a_max, dtype)", error: "an integer tensor needs whole bounds that its type can hold"}
storage:
  - {in: [dense], out: [dense]}
  - {in: [csr|row_sparse|coo|bsr], out: [data], when: a_min <= 0 <= a_max, pattern: same}
accuracy: {exact: true}
workloads:
  csr: {attributes: {a_min: -1, a_max: 1}}
backward:
  doc: "0 outside the range, and else the output gradient: at the kinks at both bounds, and for NaN, too."
  reference: opconform_reference.scalar:clip_backward
  uses: [data]
  storage:
    - {in: [dense, dense], out: [dense]}
  inplace: [out_grad, data]
  accuracy: {exact: true}
examples:
  - inputs: {data: {csr: [[-3, ~, 5]]}}
    attributes: {a_min: -1, a_max: 2}
    outputs: {output: {csr: [[-1, ~, 2]]}}
  - inputs: {data: [0, 1, 2, 3]}
    attributes: {a_min: 1, a_max: 2}
    outputs: {output: [1, 1, 2, 2]}
    out_grad: [5, 5, 5, 5]
    gradients: {data: [0, 5, 5, 0]}
