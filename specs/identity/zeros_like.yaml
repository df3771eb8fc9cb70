name: zeros_like
extends: _zero_gradient
aliases: [_sparse_zeros_like]
summary: Zeros in the shape, type and storage type of the data.
reference: opconform_reference.identity:zeros_like
tags: [identity]
storage:
  - {in: [dense], out: [dense]}
  - {in: [csr|row_sparse], out: [data], pattern: exact, stores: nothing}
examples:
  - inputs: {data: {csr: [[2, ~, 0]]}}
    outputs: {output: {csr: [[~, ~, ~]]}}
    out_grad: [[1, 2, 3]]
    gradients: {data: {csr: [[~, ~, ~]]}}
  - inputs: {data: [.nan, 1]}
    outputs: {output: [0, 0]}
