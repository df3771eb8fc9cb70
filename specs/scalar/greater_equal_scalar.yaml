name: greater_equal_scalar
extends: _comparison
aliases: [_greater_equal_scalar, _GreaterEqualScalar]
summary: Whether each value is at least a scalar.
reference: opconform_reference.scalar:greater_equal_scalar
storage:
  - {in: [dense], out: [dense]}
  - {in: [csr|row_sparse|coo|bsr], out: [data], when: not scalar <= 0, pattern: same}
workloads:
  csr: {attributes: {scalar: 0.5}}
examples:
  - inputs: {data: {csr: [[1, 2, 3, ~]]}}
    attributes: {scalar: 2}
    outputs: {output: {csr: [[0, 1, 1, ~]]}}
  - dtype: int32
    inputs: {data: [-1, 0, 1]}
    attributes: {scalar: 0.5}
    outputs: {output: [0, 0, 1]}
