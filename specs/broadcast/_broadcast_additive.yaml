extends: _broadcast
storage:
  - {in: [dense, dense], out: [dense]}
  - in: [csr, dense]
    out: [dense]
    when: rhs.ndim <= 2 and prod(rhs.shape[:-1]) in (1, lhs.shape[0]) and rhs.shape[-1] in (1, lhs.shape[1])
    requests: [write, "null"]
  - in: [dense, csr]
    out: [dense]
    when: lhs.ndim <= 2 and prod(lhs.shape[:-1]) in (1, rhs.shape[0]) and lhs.shape[-1] in (1, rhs.shape[1])
    requests: [write, "null"]
workloads:
  csr:
    inputs: {lhs: {storage: csr, shape: [2048, 4096], stored: 83886}, rhs: {shape: [1, 4096]}}
backward:
  storage:
    - {in: [dense, any, any], out: [dense, dense]}
