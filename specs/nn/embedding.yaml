name: embedding
extends: _embedding
aliases: [Embedding, _npx_embedding, _sparse_Embedding]
summary: Look up a row of the weight for each id.
description: >
  Floating ids are truncated toward zero, and an id outside the table takes its nearest end, unless it is an error.
  A row that a row_sparse weight lacks is zeros.
reference: opconform_reference.embedding:embedding
attributes:
  sparse_grad: {type: bool, default: false, doc: Whether the gradient is row_sparse.}
errors:
  - out_of_range: data
    when: sparse_grad and weight.stype == 'row_sparse'
    before_truncation: true
    doc: With `sparse_grad` and a row_sparse weight that stores a row, an id outside 0…input_dim−1.
storage:
  - {in: [dense, dense], out: [dense]}
  - {in: [dense, row_sparse], out: [dense], when: not sparse_grad}
  - {in: [dense, row_sparse], out: [dense], densify: never}
examples:
  - inputs: {data: [7, 0.5, 2], weight: [[1, 2], [3, 4], [5, 6]]}
    attributes: {input_dim: 3, output_dim: 2}
    outputs: {output: [[5, 6], [1, 2], [5, 6]]}
    out_grad: [[1, 2], [3, 4], [5, 6]]
    gradients: {weight: [[3, 4], [0, 0], [6, 8]]}
workloads:
  dense: &dense
    inputs: {data: {shape: [200000], dtype: int64}, weight: {shape: [200000, 64]}}
    attributes: {input_dim: 200000, output_dim: 64}

backward:
  doc: A scatter-add of the output gradient. The values of `weight` are not used.
  reference: opconform_reference.embedding:embedding_backward
  errors:
    - out_of_range: data
      when: sparse_grad
      before_truncation: true
      doc: With `sparse_grad`, an id outside 0…input_dim−1, tested before truncation.
  storage:
    - {in: [dense, dense, any], out: [~, dense], when: not sparse_grad}
    - in: [dense, dense, any]
      out: [~, row_sparse]
      pattern: within
      stores: the rows that were looked up
      reference: opconform_reference.embedding:sparse_embedding_backward
  workloads: {dense: *dense}
