format: 1
name: cast_storage
aliases: [_sparse_cast_storage]
tags: [identity]
summary: Convert to another storage type.
description: >
  From dense, zero cells, all-zero rows or all-zero blocks are dropped; NaN is not zero, and −0 is.
  A cast to the same storage type is a copy. It keeps stored zeros, as does a cast between csr and coo.
reference: opconform_reference.identity:cast_storage
dtypes: {T: [floats, integers]}
inputs: {data: {}}
attributes:
  stype: {type: storage}
  block: {type: block, default: [1, 1], doc: "Only in a cast from dense to bsr. It must tile the shape."}
shapes:
  - {data: "*s", output: "*s"}
storage:
  - {in: [dense|csr|row_sparse|coo|bsr], out: [dense], when: stype == 'dense'}
  - {in: [dense], out: [csr], when: stype == 'csr', pattern: exact, stores: the cells that are not zero}
  - {in: [dense], out: [row_sparse], when: stype == 'row_sparse', pattern: exact, stores: the rows that are not all zero}
  - {in: [csr], out: [csr], when: stype == 'csr', pattern: same}
  - {in: [row_sparse], out: [row_sparse], when: stype == 'row_sparse', pattern: same}
  - {in: [dense], out: [coo], when: stype == 'coo', pattern: exact, stores: the cells that are not zero}
  - {in: [dense], out: [bsr], when: stype == 'bsr', pattern: exact, stores: the blocks that are not all zero}
  - {in: [coo|bsr], out: [data], when: stype == data.stype, pattern: same}
  - {in: [csr], out: [coo], when: stype == 'coo', pattern: exact, stores: what data stores, densify: never}
  - {in: [coo], out: [csr], when: stype == 'csr', pattern: exact, stores: what data stores, densify: never}
  - {in: [any|coo|bsr], error: "there is no cast between these two sparse types; go through dense"}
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
  - inputs: {data: [[0, 2, 0, 0], [0, 0, 0, 0]]}
    attributes: {stype: bsr, block: [2, 2]}
    outputs: {output: {bsr: [[0, 2, ~, ~], [0, 0, ~, ~]], block: [2, 2]}}
  - inputs: {data: {csr: [[0, 2], [~, ~]]}}
    attributes: {stype: coo}
    outputs: {output: {coo: [[0, 2], [~, ~]]}}
workloads:
  to_csr:
    tags: [headline]
    inputs: {data: {shape: [4096, 4096], stored: 167772}}
    attributes: {stype: csr}
  from_csr:
    inputs: {data: {storage: csr, shape: [4096, 4096], stored: 167772}}
    attributes: {stype: dense}
  coo_to_csr:
    inputs: {data: {storage: coo, shape: [40000, 40000], stored: 2000000}}
    attributes: {stype: csr}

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
