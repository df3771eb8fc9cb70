format: 1
name: cast_storage
aliases: [_sparse_cast_storage]
tags: [identity]
summary: Convert to another storage type.
description: >
  From dense, zero cells or all-zero rows are dropped; NaN is not zero, and −0 is.
  A cast to the same storage type is a copy, which keeps stored zeros.
reference: opconform_reference.identity:cast_storage
dtypes: {T: [floats, integers]}
inputs: {data: {}}
attributes:
  stype: {type: storage}
shapes:
  - {data: "*s", output: "*s"}
storage:
  - {in: [dense|csr|row_sparse], out: [dense], when: stype == 'dense'}
  - {in: [dense], out: [csr], when: stype == 'csr', pattern: exact, stores: the cells that are not zero}
  - {in: [dense], out: [row_sparse], pattern: exact, stores: the rows that are not all zero}
  - {in: [csr], out: [csr], when: stype == 'csr', pattern: same}
  - {in: [row_sparse], out: [row_sparse], when: stype == 'row_sparse', pattern: same}
  - {in: [any], error: "there is no cast between csr and row_sparse; go through dense"}
otherwise: error
requests: [write, "null"]
accuracy: {exact: true}
examples:
  - inputs: {data: [[0, 2], [0, 0]]}
    attributes: {stype: csr}
    outputs: {output: {csr: [[~, 2], [~, ~]]}}
  - inputs: {data: [[0, 2], [0, 0]]}
    attributes: {stype: row_sparse}
    outputs: {output: {row_sparse: [[0, 2], ~]}}
workloads:
  to_csr:
    tags: [headline]
    inputs: {data: {shape: [4096, 4096], stored: 167772}}
    attributes: {stype: csr}
  from_csr:
    inputs: {data: {storage: csr, shape: [4096, 4096], stored: 167772}}
    attributes: {stype: dense}

backward:
  doc: A copy of the output gradient, in its own storage type.
  reference: opconform_reference.identity:copy
  differentiable: [data]
  storage:
    - {in: [dense], out: [dense]}
    - {in: [csr], out: [csr], pattern: same}
    - {in: [row_sparse], out: [row_sparse], pattern: same}
  inplace: [out_grad]
  accuracy: {exact: true}
