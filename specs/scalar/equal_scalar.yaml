name: equal_scalar
extends: _comparison
aliases: [_equal_scalar, _EqualScalar]
summary: Whether each value equals a scalar.
reference: opconform_reference.scalar:equal_scalar
storage:
  - {in: [dense], out: [dense]}
  - {in: [csr|row_sparse|coo|bsr], out: [data], when: scalar != 0, pattern: same}
workloads:
  csr: {attributes: {scalar: 0.5}}
examples:
  - inputs: {data: {csr: [[1, 2, 3, ~]]}}
    attributes: {scalar: 2}
    outputs: {output: {csr: [[0, 1, 0, ~]]}}
  - dtype: int32
    inputs: {data: [-1, 0, 1]}
    attributes: {scalar: 0.5}
    outputs: {output: [0, 0, 0]}
