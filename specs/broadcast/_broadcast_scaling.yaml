extends: _broadcast
storage:
  - {in: [dense, dense], out: [dense]}
  - in: [csr, dense]
    out: [csr]
    pattern: same
    when: rhs.ndim <= 2 and prod(rhs.shape[:-1]) in (1, lhs.shape[0]) and rhs.shape[-1] in (1, lhs.shape[1])
workloads:
  csr:
    inputs: {lhs: {storage: csr, shape: [40000, 40000], stored: 4000000}, rhs: {shape: [1, 40000]}}
backward:
  storage:
    - {in: [dense, dense, dense], out: [dense, dense]}
