# Bugs in pydata sparse 0.19.3.
format: 1
failures:
  - op: equal_scalar
    also: [not_equal_scalar, greater_scalar, greater_equal_scalar, lesser_scalar, lesser_equal_scalar]
    reason: A float32 array is compared with a Python float in float64, where NumPy compares in float32.
    kinds: [value]
    dtypes: [float32]
    when: isfinite(scalar) and (scalar * 1024 % 1 != 0 or abs(scalar) > 16777216)
    counterexample:
      op: equal_scalar
      attrs: {scalar: 0.1}
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 1], data: [0.1], indices: [0], indptr: [0, 1]}
    snippet: |
      import numpy as np
      import sparse

      a = np.array([[0.1]], np.float32)
      print("got:", (sparse.GCXS.from_numpy(a) == 0.1).todense())
      print("expected:", a == 0.1)

  - op: dot
    reason: A dense array times a GCXS, returned as GCXS, has unsorted columns, in which indexing finds nothing.
    kinds: [structure, exception]
    storage: [dense, csr]
    when: outputs[0].stype == 'csr' and rhs.shape[1] > 1 and rhs.stored > 1
    counterexample:
      op: dot
      inputs:
        - {stype: default, dtype: float32, shape: [1, 1], data: [1]}
        - {stype: csr, dtype: float32, shape: [1, 2], data: [2, 3], indices: [0, 1], indptr: [0, 2]}
    snippet: |
      import numpy as np
      import sparse

      a, b = np.array([[1.0]]), np.array([[2.0, 3.0]])
      product = sparse.tensordot(a, sparse.GCXS.from_numpy(b), axes=1, return_type=sparse.GCXS)
      print("got:", product[0, 0])
      print("expected:", (a @ b)[0, 0])

  - op: dot
    reason: A dense array times a GCXS, returned as GCXS, has an uninitialized entry for each sum that comes to zero.
    kinds: [value, structure, memory, exception]
    storage: [dense, csr]
    when: outputs[0].stype == 'csr' and (rhs.stored > 1 or rhs.stored == 1 and (abs(rhs.max) < 1e-15 or lhs.has_subnormal))
    counterexample:
      op: dot
      inputs:
        - {stype: default, dtype: float32, shape: [2, 2], data: [1, 1, 0, 1]}
        - {stype: csr, dtype: float32, shape: [2, 1], data: [2, -2], indices: [0, 0], indptr: [0, 1, 2]}
    snippet: |
      import numpy as np
      import sparse

      a, b = np.array([[1.0, 1.0], [0.0, 1.0]]), np.array([[2.0], [-2.0]])
      print("expected:", (a @ b).tolist(), flush=True)
      rows = sparse.GCXS.from_numpy(b, compressed_axes=(0,))
      print("got:", sparse.tensordot(a, rows, axes=1, return_type=sparse.GCXS).todense().tolist())

  - op: dot
    reason: "`tensordot` ignores `return_type` if the contracted axis is empty."
    kinds: [storage]
    storage: [dense, csr]
    when: outputs[0].stype == 'csr' and rhs.shape[0] == 0
    counterexample:
      op: dot
      inputs:
        - {stype: default, dtype: float32, shape: [1, 0], data: []}
        - {stype: csr, dtype: float32, shape: [0, 1], data: [], indices: [], indptr: [0]}
    snippet: |
      import numpy as np
      import sparse

      a, b = np.zeros((1, 0)), sparse.GCXS.from_numpy(np.zeros((0, 1)))
      print("got:", type(sparse.tensordot(a, b, axes=1, return_type=sparse.GCXS)).__name__)
      print("expected: GCXS")

  - op: take
    reason: Indexing raises OverflowError if the type of the indices cannot hold the length of the axis.
    kinds: [exception]
    when: mode == 'raise' and not fits(a.shape[0], indices.dtype)
    counterexample:
      op: take
      attrs: {mode: raise}
      inputs:
        - {stype: csr, dtype: float32, shape: [128, 1], data: [], indices: [], indptr: [
             0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
             0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
             0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
             0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]}
        - {stype: default, dtype: int8, shape: [1], data: [1]}
    snippet: |
      import numpy as np
      import sparse

      a, rows = np.ones((128, 1)), np.array([1], np.int8)
      print("expected:", a[rows], flush=True)
      print("got:", sparse.GCXS.from_numpy(a)[rows].todense())

  - op: negative
    also: [abs, sign, square, ceil, floor, trunc, fix, relu, clip, sqrt, cbrt, expm1, log1p, degrees, radians,
           sin, tan, arcsin, arctan, sinh, tanh, arcsinh, arctanh, plus_scalar, minus_scalar, mul_scalar,
           div_scalar, elemwise_add, elemwise_sub, elemwise_mul, grad_add, maximum, minimum, hypot,
           broadcast_mul, broadcast_div]
    reason: A ufunc that writes into a GCXS without elements leaves it with the attributes of a COO, and unusable.
    kinds: [exception]
    when: has_out and outputs[0].size == 0
    counterexample:
      op: negative
      inputs:
        - {stype: csr, dtype: float32, shape: [0, 1], data: [], indices: [], indptr: [0]}
      requests: {output: {req: inplace, over: data}}
    snippet: |
      import numpy as np
      import sparse

      a = sparse.GCXS.from_numpy(np.zeros((0, 1)))
      print("expected:", a.todense(), flush=True)
      np.negative(a, out=a)
      print("got:", a.todense())
