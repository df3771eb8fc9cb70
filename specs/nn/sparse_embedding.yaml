name: sparse_embedding
extends: _embedding
aliases: [_contrib_SparseEmbedding]
summary: Look up a row of the weight for each id, with a row_sparse gradient.
description: It is `embedding` with `sparse_grad`.
reference: opconform_reference.embedding:sparse_embedding
attributes:
  deterministic: {type: bool, default: false, doc: It does not change what a result may be.}
errors:
  - out_of_range: data
    when: weight.stype == 'row_sparse'
    before_truncation: true
    doc: With a row_sparse weight that stores a row, an id outside 0…input_dim−1.
storage:
  - {in: [dense, dense], out: [dense]}
  - {in: [dense, row_sparse], out: [dense], densify: never}
examples:
  - inputs: {data: [2, 1, 2], weight: {row_sparse: [[1, 2], ~, [5, 6]]}}
    attributes: {input_dim: 3, output_dim: 2}
    outputs: {output: [[5, 6], [0, 0], [5, 6]]}
    out_grad: [[1, 2], [3, 4], [5, 6]]
    gradients: {weight: {row_sparse: [~, [3, 4], [6, 8]]}}

backward:
  doc: A scatter-add of the output gradient. The values of `weight` are not used.
  reference: opconform_reference.embedding:sparse_embedding_backward
  errors:
    - {out_of_range: data, before_truncation: true, doc: "An id outside 0…input_dim−1, tested before truncation."}
  storage:
    - {in: [dense, dense, any], out: [~, row_sparse], pattern: within, stores: the rows that were looked up}
  workloads:
    row_sparse:
      inputs:
        data: {shape: [200000], dtype: int64}
        weight: {storage: row_sparse, shape: [1000000, 64], stored: 1000}
      attributes: {input_dim: 1000000, output_dim: 64}
