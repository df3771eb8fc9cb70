name: lesser_equal_scalar
extends: _comparison
aliases: [_lesser_equal_scalar, _LesserEqualScalar]
summary: Whether each value is at most a scalar.
reference: opconform_reference.scalar:lesser_equal_scalar
storage:
  - {in: [dense], out: [dense]}
  - {in: [csr|row_sparse|coo|bsr], out: [data], when: not scalar >= 0, pattern: same}
workloads:
  csr: {attributes: {scalar: -0.5}}
examples:
  - inputs: {data: {csr: [[-3, -2, -1, ~]]}}
    attributes: {scalar: -2}
    outputs: {output: {csr: [[1, 1, 0, ~]]}}
  - dtype: int32
    inputs: {data: [-1, 0, 1]}
    attributes: {scalar: 0.5}
    outputs: {output: [1, 1, 0]}
