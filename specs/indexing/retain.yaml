format: 1
name: retain
aliases: [_sparse_retain]
tags: [core, indexing]
summary: Keep the listed rows of a row_sparse tensor, and drop the others.
description: >
  The indices may have any shape, and may be unsorted or repeated; the result is canonical all the same.
  Floating indices are truncated toward zero.
reference: opconform_reference.indexing:retain
dtypes: {T: [floats, integers], I: [floats, integers]}
inputs:
  data: {}
  indices: {dtype: I, index_into: n}
shapes:
  - {data: "n *s", indices: "*picks", output: "n *s"}
assumes: [Floating indices are finite.]
errors: &errors
  - {out_of_range: indices, doc: "An index outside 0…n−1, tested after truncation."}
storage:
  - in: [row_sparse, dense]
    out: [row_sparse]
    pattern: within
    stores: the listed rows; one that the input lacks is zeros or is left out
otherwise: error
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {data: {row_sparse: [[1, 2], ~, [3, 4], [5, 6]]}, indices: [3, 0, 3]}
    outputs: {output: {row_sparse: [[1, 2], ~, ~, [5, 6]]}}
    out_grad: [[1, 1], [2, 2], [3, 3], [4, 4]]
    gradients: {data: {row_sparse: [[1, 1], ~, ~, [4, 4]]}}
bytes: indices.nbytes + 2 * output.nbytes
workloads:
  half:
    tags: [headline]
    inputs:
      data: {storage: row_sparse, shape: [200000, 64], stored: 200000}
      indices: {shape: [100000], dtype: int64, distinct: true}

backward:
  doc: The listed rows of the output gradient.
  reference: opconform_reference.indexing:retain_backward
  uses: [indices]
  differentiable: [data]
  errors: *errors
  storage:
    - {in: [dense, dense], out: [row_sparse, ~], pattern: within, stores: the listed rows}
  otherwise: error
  accuracy: {exact: true}
  bytes: indices.nbytes + 2 * data_grad.nbytes
  workloads:
    half:
      inputs:
        data: {storage: row_sparse, shape: [200000, 64], stored: 1000}
        indices: {shape: [100000], dtype: int64, distinct: true}
