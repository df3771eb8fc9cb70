# yaml-language-server: $schema=../../specs/spec.schema.json
format: 1
name: sddmm
summary: The product of two dense matrices, sampled where a sparse one stores a value, and scaled by it.
reference: reference.py:sddmm
inputs: {mask: {}, a: {}, b: {}}
shapes:
  - {mask: "m n", a: "m k", b: "k n", output: "m n"}
storage:
  - {in: [csr, dense, dense], out: [csr], pattern: same}
otherwise: error
workloads:
  graph:
    inputs:
      mask: {storage: csr, shape: [20000, 20000], stored: 100000}
      a: {shape: [20000, 32]}
      b: {shape: [32, 20000]}
examples:
  - inputs: {mask: {csr: [[~, 2]]}, a: [[1, 2]], b: [[9, 3], [9, 4]]}
    outputs: {output: {csr: [[~, 22]]}}
backward:
  storage:
    - {in: [csr, csr, dense, dense], out: [csr, dense, dense], pattern: exact, stores: what mask stores}
  otherwise: error
