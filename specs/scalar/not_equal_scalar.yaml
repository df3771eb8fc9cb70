name: not_equal_scalar
extends: _comparison
aliases: [_not_equal_scalar, _NotEqualScalar]
summary: Whether each value differs from a scalar.
reference: opconform_reference.scalar:not_equal_scalar
storage:
  - {in: [dense], out: [dense]}
  - {in: [csr|row_sparse|coo|bsr], out: [data], when: scalar == 0, pattern: same}
workloads:
  csr: {attributes: {scalar: 0}}
examples:
  - inputs: {data: {csr: [[-1, 2, .nan, ~]]}}
    attributes: {scalar: 0}
    outputs: {output: {csr: [[1, 1, 1, ~]]}}
  - dtype: int32
    inputs: {data: [-1, 0, 1]}
    attributes: {scalar: 0.5}
    outputs: {output: [1, 1, 1]}
