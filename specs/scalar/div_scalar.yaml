name: div_scalar
extends: _scalar
aliases: [_div_scalar, _DivScalar]
summary: Divide every stored value by a scalar.
reference: opconform_reference.scalar:div_scalar
requires:
  - {holds: "fits(scalar, dtype)", error: "an integer tensor needs a whole scalar that its type can hold"}
  - {holds: "is_float(dtype) or scalar != 0", error: integer division by zero}
accuracy: &accuracy
  equivalent: [opconform_reference.scalar:div_scalar_by_reciprocal]
backward: {reference: opconform_reference.scalar:div_scalar, accuracy: *accuracy}
examples:
  - inputs: {data: {csr: [[2, ~], [0, -1]]}}
    attributes: {scalar: 0}
    outputs: {output: {csr: [[.inf, ~], [.nan, -.inf]]}}
  - {dtype: int32, inputs: {data: [7, -7]}, attributes: {scalar: 2}, outputs: {output: [3, -3]}}
workloads:
  csr: {tags: [headline]}
