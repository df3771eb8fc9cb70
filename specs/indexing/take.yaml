format: 1
name: take
aliases: [_npi_take]
tags: [core, indexing]
summary: Gather slices along an axis.
description: >
  Floating indices are truncated toward zero. For an index outside the axis, `clip` takes the nearest end,
  `wrap` takes the floor modulo, and `raise` is an error.
reference: opconform_reference.indexing:take
dtypes: {T: [floats, integers], I: [floats, integers]}
inputs:
  a: {}
  indices: {dtype: I, index_into: n}
attributes:
  axis: {type: axis, of: a, default: 0}
  mode: {type: choice, choices: [clip, wrap, raise], default: clip}
shapes:
  - a: "*outer n *inner"
    indices: "*picks"
    output: "*outer *picks *inner"
    when: axis in (len(outer), -1 - len(inner))
requires:
  - {holds: n > 0 or indices.size == 0, error: cannot take from an empty axis}
assumes: [Floating indices are finite and smaller than 2⁶³ in magnitude.]
errors: &errors
  - out_of_range: indices
    when: mode == 'raise'
    before_truncation: true
    doc: In `raise` mode, an index outside 0…n−1, tested before truncation.
storage:
  - {in: [dense, dense], out: [dense]}
  - in: [csr, dense]
    out: [csr]
    when: axis == 0 and indices.ndim == 1
    pattern: within
    stores: the stored entries of the rows taken
    reference: opconform_reference.indexing:take_csr_rows
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {a: [[1, 2, 3], [4, 5, 6]], indices: [-1, 1.9, 5]}
    attributes: {axis: 1, mode: wrap}
    outputs: {output: [[3, 2, 3], [6, 5, 6]]}
    out_grad: [[1, 2, 3], [4, 5, 6]]
    gradients: {a: [[0, 2, 4], [0, 5, 10]]}
  - inputs: {a: {csr: [[1, ~], [~, 2]]}, indices: [7, 0]}
    outputs: {output: {csr: [[~, 2], [1, ~]]}}
bytes: indices.nbytes + 2 * output.nbytes
workloads:
  rows: &rows
    tags: [headline]
    inputs: {a: {shape: [200000, 128]}, indices: {shape: [200000], dtype: int64}}
  columns:
    tags: [headline]
    inputs: {a: {shape: [4096, 4096]}, indices: {shape: [4096], dtype: int64}}
    attributes: {axis: 1, mode: wrap}
  csr:
    inputs: {a: {storage: csr, shape: [40000, 40000], stored: 2000000}, indices: {shape: [40000], dtype: int64}}

backward:
  doc: A scatter-add of the output gradient. Only the shape of `a` is used.
  reference: opconform_reference.indexing:take_backward
  uses: [a, indices]
  differentiable: [a]
  zeros: {indices: dense}
  errors: *errors
  storage:
    - {in: [dense, any, dense], out: [dense, ~]}
  bytes: total - a.nbytes
  flops: out_grad.stored
  workloads: {rows: *rows}
