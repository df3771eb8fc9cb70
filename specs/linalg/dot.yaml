format: 1
name: dot
aliases: [_sparse_dot]
tags: [linalg]
summary: Contract the last axis of lhs with the first axis of rhs.
description: >
  `transpose_a` contracts the first axis of lhs instead, and `transpose_b` the last axis of rhs.
  Under a native rule an unstored zero contributes nothing, even against NaN.
  The product of two vectors has shape (1,).
reference: opconform_reference.linalg:dot
dtypes: {T: floats}
inputs: {lhs: {}, rhs: {}}
attributes:
  transpose_a: {type: bool, default: false}
  transpose_b: {type: bool, default: false}
  forward_stype: {type: storage, default: ~, doc: The result's storage type. None lets the rule choose.}
outputs: {output: {fallback_storage: forward_stype}}
shapes:
  - {lhs: "*m k", rhs: "k *n", output: "*(m + n or (1,))", when: not transpose_a and not transpose_b}
  - {lhs: "k *m", rhs: "k *n", output: "*(m + n or (1,))", when: transpose_a and not transpose_b}
  - {lhs: "*m k", rhs: "*n k", output: "*(m + n or (1,))", when: not transpose_a and transpose_b}
  - {lhs: "k *m", rhs: "*n k", output: "*(m + n or (1,))", when: transpose_a and transpose_b}
storage:
  - {in: [dense, dense], out: [dense], when: "forward_stype in (None, 'dense')"}
  - in: [csr, dense|row_sparse]
    out: [dense]
    when: rhs.ndim == 2 and not transpose_a and not transpose_b and forward_stype in (None, 'dense')
    densify: finite
  - in: [csr, dense|row_sparse]
    out: [row_sparse]
    when: rhs.ndim == 2 and transpose_a and not transpose_b and forward_stype in (None, 'row_sparse')
    pattern: within
    stores: one row for each column in which lhs stores something
    densify: finite
  - in: [csr, dense|row_sparse]
    out: [dense]
    when: rhs.ndim == 2 and transpose_a and not transpose_b and forward_stype == 'dense'
    densify: finite
  - in: [dense, csr]
    out: [csr]
    when: lhs.ndim == 2 and not transpose_a and not transpose_b and forward_stype in (None, 'csr')
    pattern: within
    stores: in every row, the columns in which rhs stores something
    densify: finite
  - in: [dense, csr]
    out: [dense]
    when: lhs.ndim == 2 and not transpose_a and forward_stype in (None, 'dense')
    densify: finite
  - in: [coo|bsr, dense]
    out: [dense]
    when: rhs.ndim == 2 and not transpose_b and forward_stype in (None, 'dense')
    densify: finite
  - in: [dense, coo|bsr]
    out: [dense]
    when: lhs.ndim == 2 and not transpose_a and forward_stype in (None, 'dense')
    densify: finite
examples:
  - doc: The unstored zero does not meet the NaN.
    inputs: {lhs: {csr: [[~, 2]]}, rhs: [[.nan], [3]]}
    outputs: {output: [[6]]}
    out_grad: [[5]]
    gradients: {rhs: {row_sparse: [~, [10]]}}
  - inputs: {lhs: {csr: [[~, 2, ~]]}, rhs: [[3, 4]]}
    attributes: {transpose_a: true}
    outputs: {output: {row_sparse: [~, [6, 8], ~]}}
  - doc: A zero inside a stored block is stored, so it does meet the NaN.
    inputs: {lhs: {bsr: [[0, 2], [~, ~]], block: [1, 2]}, rhs: [[.nan], [3]]}
    outputs: {output: [[.nan], [0]]}
flops: 2 * lhs.stored * rhs.stored // max(k, 1)
workloads:
  csr_matrix:
    tags: [headline]
    inputs: {lhs: &A {storage: csr, shape: [40000, 40000], stored: 2000000}, rhs: {shape: [40000, 64]}}
  csr_vector:
    tags: [headline]
    inputs: {lhs: *A, rhs: {shape: [40000, 1]}}
  csr_transposed:
    tags: [headline]
    inputs: {lhs: *A, rhs: {shape: [40000, 64]}}
    attributes: {transpose_a: true, forward_stype: dense}
  coo_matrix:
    inputs: {lhs: {storage: coo, shape: [40000, 40000], stored: 2000000}, rhs: {shape: [40000, 64]}}
  bsr_weights:
    doc: A batch of 64 through a linear layer whose weights are pruned to a tenth, in blocks.
    inputs: {lhs: {shape: [64, 4096]}, rhs: {storage: bsr, block: [16, 16], shape: [4096, 4096], density: 0.1}}
    attributes: {transpose_b: true}
  bsr_attention:
    doc: Block-sparse attention weights for a sequence of 4,096, times the values of one head.
    inputs:
      lhs: {storage: bsr, block: [64, 64], shape: [4096, 4096], stored: 320, pattern: banded}
      rhs: {shape: [4096, 64]}

backward:
  doc: Each gradient is the product of the output gradient with the other operand.
  reference: opconform_reference.linalg:dot_backward
  uses: [lhs, rhs]
  differentiable: [lhs, rhs]
  only_on_request:
    lhs: lhs.stype in ('csr', 'coo', 'bsr')
    rhs: rhs.stype in ('csr', 'coo', 'bsr')
  storage:
    - {in: [dense, dense, dense], out: [dense, dense]}
    - in: [dense, csr, any]
      out: [~, row_sparse]
      when: rhs.ndim == 2 and not transpose_a and not transpose_b
      pattern: within
      stores: one row for each column in which lhs stores something
      densify: finite
      reference: opconform_reference.linalg:dot_backward_rhs
    - in: [dense|row_sparse, csr, any]
      out: [~, dense]
      when: rhs.ndim == 2 and transpose_a and not transpose_b
      densify: finite
      reference: opconform_reference.linalg:dot_backward_rhs
    - in: [dense, dense, csr]
      out: [dense, ~]
      when: lhs.ndim == 2 and not transpose_a
      densify: finite
      reference: opconform_reference.linalg:dot_backward_lhs
  flops: len(wrt) * 2 * lhs.stored * rhs.stored // max(k, 1)
  bytes: total - (0 if 0 in wrt else rhs.nbytes) - (0 if 1 in wrt else lhs.nbytes)
  workloads:
    csr_matrix:
      inputs: {lhs: *A, rhs: {shape: [40000, 64]}}
