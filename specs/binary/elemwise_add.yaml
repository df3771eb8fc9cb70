name: elemwise_add
extends: _binary_additive
aliases: [_Plus, _add, _plus, _sparse_elemwise_add]
summary: Add two tensors of one shape.
reference: opconform_reference.binary:elemwise_add
storage:
  - {in: [dense, dense], out: [dense]}
  - {in: [csr, csr], out: [csr], pattern: within, stores: the cells that either input stores}
  - {in: [row_sparse, row_sparse], out: [row_sparse], pattern: within, stores: the rows that either input stores}
  - {in: [dense, csr|row_sparse|coo|bsr], out: [dense], requests: [write, "null"]}
  - {in: [csr|row_sparse|coo|bsr, dense], out: [dense], requests: [write, "null"]}
  - {in: [coo, coo], out: [coo], pattern: within, stores: the cells that either input stores}
  - in: [bsr, bsr]
    out: [bsr]
    when: lhs.block == rhs.block
    pattern: within
    stores: the blocks that either input stores
backward:
  doc: Each gradient is a copy of the output gradient.
  reference: opconform_reference.binary:elemwise_add_backward
examples:
  - inputs: {lhs: {csr: [[1, ~, 2, ~]]}, rhs: {csr: [[~, 3, 4, ~]]}}
    outputs: {output: {csr: [[1, 3, 6, ~]]}}
    out_grad: [[1, 2, 3, 4]]
    gradients: {lhs: [[1, 2, 3, 4]], rhs: [[1, 2, 3, 4]]}
  - inputs: {lhs: {bsr: [[1, 2, ~, ~]], block: [1, 2]}, rhs: {bsr: [[3, 0, 0, 4]], block: [1, 2]}}
    outputs: {output: {bsr: [[4, 2, 0, 4]], block: [1, 2]}}
workloads:
  csr: {tags: [headline]}
  coo:
    inputs: {lhs: &coo {storage: coo, shape: [40000, 40000], stored: 2000000}, rhs: *coo}
  bsr_masks:
    doc: Two block-sparse attention masks for a sequence of 8,192.
    inputs: {lhs: &mask {storage: bsr, block: [64, 64], shape: [8192, 8192], stored: 512}, rhs: *mask}
