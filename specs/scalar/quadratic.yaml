name: quadratic
extends: _unary
aliases: [_contrib_quadratic]
summary: "`a · data² + b · data + c`."
reference: opconform_reference.scalar:quadratic
tags: [scalar]
dtypes: {T: floats}
attributes:
  a: {type: float, default: 0}
  b: {type: float, default: 0}
  c: {type: float, default: 0}
storage:
  - {in: [dense], out: [dense]}
  - {in: [csr|coo|bsr], out: [data], when: c == 0, pattern: same}
accuracy: {equivalent: [opconform_reference.scalar:quadratic_by_horner]}
flops: 4 * output.stored
workloads:
  csr: {attributes: {a: 2, b: -1}}
backward:
  doc: "`out_grad · (2 · a · data + b)`."
  reference: opconform_reference.scalar:quadratic_backward
  uses: [data]
  storage:
    - {in: [dense, dense], out: [dense]}
  inplace: [out_grad, data]
examples:
  - inputs: {data: {csr: [[3, ~]]}}
    attributes: {a: 2, b: -1}
    outputs: {output: {csr: [[15, ~]]}}
  - inputs: {data: [3, 0]}
    attributes: {a: 2, b: -1, c: 4}
    outputs: {output: [19, 4]}
    out_grad: [1, 2]
    gradients: {data: [11, -2]}
