# A function that maps 0 to 0, so that only stored values need be touched.
extends: _elementwise
tags: [unary]
workloads:
  csr:
    inputs: {data: {storage: csr, shape: [40000, 40000], stored: 4000000}}
