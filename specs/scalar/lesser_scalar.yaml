name: lesser_scalar
extends: _comparison
aliases: [_lesser_scalar, _LesserScalar]
summary: Whether each value is below a scalar.
reference: opconform_reference.scalar:lesser_scalar
storage:
  - {in: [dense], out: [dense]}
  - {in: [csr|row_sparse|coo|bsr], out: [data], when: not scalar > 0, pattern: same}
workloads:
  csr: {attributes: {scalar: -0.5}}
examples:
  - inputs: {data: {csr: [[-3, -2, -1, ~]]}}
    attributes: {scalar: -2}
    outputs: {output: {csr: [[1, 0, 0, ~]]}}
  - dtype: int32
    inputs: {data: [-1, 0, 1]}
    attributes: {scalar: 0.5}
    outputs: {output: [1, 1, 0]}
