extends: _reduction
name: mean
aliases: [_sparse_mean]
summary: Average over some axes.
description: >
  Unstored cells count as zeros. A reduction that leaves no axis has shape (1,), and the mean of nothing is NaN.
  Integers are summed in 64 bits, and the quotient is truncated.
reference: opconform_reference.reduce:mean
requires:
  - holds: is_float(dtype) or reduced_count(s, axis, exclude) > 0
    error: the mean of no integers is a division by zero
storage:
  - {in: [dense], out: [dense]}
  - {in: [csr], out: [dense], when: "axis in (0, 1, (0,), (1,)) and not keepdims and not exclude"}
examples:
  - inputs: {data: {csr: [[1, ~, 2], [~, ~, 4]]}}
    attributes: {axis: 0}
    outputs: {output: [0.5, 0, 3]}
    out_grad: [1, 2, 4]
    gradients: {data: [[0.5, 1, 2], [0.5, 1, 2]]}
  - dtype: int8
    inputs: {data: [[100, 101], [-2, -1]]}
    attributes: {axis: 1}
    outputs: {output: [100, -1]}
workloads:
  csr_rows:
    inputs: {data: {storage: csr, shape: [40000, 40000], stored: 2000000}}
    attributes: {axis: 1}
  dense:
    inputs: {data: {shape: [4096, 4096]}}
    attributes: {axis: 1}

backward:
  doc: The output gradient, shared equally along the reduced axes. Only the shape of `data` is used.
  reference: opconform_reference.reduce:mean_backward
  uses: [data]
  differentiable: [data]
  storage:
    - {in: [dense, any], out: [dense]}
  accuracy:
    equivalent: [opconform_reference.reduce:mean_backward_by_reciprocal]
  bytes: total - data.nbytes
