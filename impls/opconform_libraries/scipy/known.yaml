# Bugs in SciPy 1.17.1 and NumPy 2.4.6.
format: 1
failures:
  - op: maximum
    also: [minimum]
    reason: The maximum or minimum of two sparse arrays loses a NaN in the second.
    kinds: [value]
    storage: [csr, csr]
    when: not rhs.finite
    counterexample:
      op: maximum
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 1], data: [1], indices: [0], indptr: [0, 1]}
        - {stype: csr, dtype: float32, shape: [1, 1], data: [nan], indices: [0], indptr: [0, 1]}
    snippet: |
      import numpy as np
      from scipy.sparse import csr_array

      a, b = np.array([[1.0]]), np.array([[np.nan]])
      print("got:", csr_array(a).maximum(csr_array(b)).toarray())
      print("expected:", np.maximum(a, b))

  - op: div_scalar
    reason: Dividing a sparse array of floats by zero raises ZeroDivisionError.
    kinds: [exception]
    when: data.stype != 'dense' and scalar == 0
    counterexample:
      op: div_scalar
      attrs: {scalar: 0}
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 1], data: [1], indices: [0], indptr: [0, 1]}
    snippet: |
      import numpy as np
      from scipy.sparse import csr_array

      a = np.array([[1.0]])
      with np.errstate(divide="ignore"):
          print("expected:", a / 0.0, flush=True)
      print("got:", (csr_array(a) / 0.0).toarray())

  - op: mean
    reason: The mean of a sparse array along an empty axis raises ZeroDivisionError.
    kinds: [exception]
    storage: [csr]
    when: data.shape[0 if axis in (0, (0,)) else 1] == 0
    counterexample:
      op: mean
      attrs: {axis: 0}
      inputs:
        - {stype: csr, dtype: float32, shape: [0, 1], data: [], indices: [], indptr: [0]}
    snippet: |
      import numpy as np
      from scipy.sparse import csr_array

      print("expected:", np.array([np.nan]), flush=True)
      print("got:", csr_array((0, 1)).mean(axis=0))

  - op: norm
    reason: The L2 norm is infinite when the squares overflow, in NumPy and in scipy.sparse.linalg.
    kinds: [value]
    when: >-
      ord == 2 and max(data.max * data.max, data.min * data.min) * data.stored
      > (1e308 if outputs[0].dtype == 'float64' else 3e38)
    counterexample:
      op: norm
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 1], data: [1.0e+20], indices: [0], indptr: [0, 1]}
    snippet: |
      import numpy as np
      from scipy.sparse import csr_array, linalg

      a = np.array([[1e20]], np.float32)
      with np.errstate(over="ignore"):
          print("got:", linalg.norm(csr_array(a)), np.linalg.norm(a))
      print("expected:", a[0, 0], a[0, 0])

  - op: negative
    reason: >-
      NumPy's `negative` takes an input for contiguous if its stride, counted in elements, equals its item size
      and `out` is strided.
    kinds: [value, memory]
    storage: [dense]
    dtypes: [float32, float64, int32, int64]
    when: has_out and strided
    counterexample:
      op: negative
      inputs:
        - {stype: default, dtype: float32, shape: [2, 1], data: [1, 2]}
      requests: {output: {req: inplace, over: data}}
      layouts: {data: padded}
    snippet: |
      import numpy as np

      column = np.arange(1, 9, dtype=np.float32).reshape(2, 4)[:, 0]
      print("expected:", -column)
      print("got:", np.negative(column, out=column))

  - op: embedding.backward
    also: [take.backward]
    reason: NumPy's `add.at` sums float16 in float16, so an index that occurs often stops counting.
    kinds: [value]
    dtypes: [float16]
    when: out_grad.size > 1
    counterexample:
      op: embedding
      attrs: {input_dim: 1, output_dim: 1, dtype: float16, sparse_grad: false}
      inputs:
        - {stype: default, dtype: int64, shape: [3], data: [0, 0, 0]}
        - {stype: default, dtype: float16, shape: [1, 1], data: [1.0]}
      out_grads:
        - {stype: default, dtype: float16, shape: [3, 1], data: [2048.0, 1.0, 1.0]}
    snippet: |
      import numpy as np
      total = np.zeros(1, np.float16)
      np.add.at(total, np.zeros(4096, int), np.ones(4096, np.float16))
      print("got:", total.tolist())
      print("expected:", [4096.0])

  - op: sum
    also: [norm]
    reason: NumPy sums float16 in float32 only along the contiguous axis. Along any other, a long sum stalls.
    kinds: [value]
    dtypes: [float16]
    when: data.ndim > 1 or strided
    counterexample:
      op: sum
      attrs: {axis: 0}
      inputs:
        - {stype: default, dtype: float16, shape: [3, 2], data: [2048.0, 0.0, 1.0, 0.0, 1.0, 0.0]}
    snippet: |
      import numpy as np
      ones = np.ones((4096, 2), np.float16)
      print("got:", ones.sum(axis=0).tolist())
      print("expected:", ones.T.copy().sum(axis=1).tolist())

  - op: dot
    reason: >-
      In the product of a COO array with a matrix, a stored zero times NaN or infinity is 0.
      With a vector, or in CSR format, it is NaN.
    kinds: [value]
    when: >-
      lhs.stype == 'coo' and lhs.has_zero and not rhs.finite
      or rhs.stype == 'coo' and rhs.has_zero and not lhs.finite
    counterexample:
      op: dot
      inputs:
        - {stype: coo, dtype: float32, shape: [1, 1], data: [0], row: [0], col: [0]}
        - {stype: default, dtype: float32, shape: [1, 2], data: [1, nan]}
    snippet: |
      import numpy as np
      from scipy.sparse import coo_array

      a, b = coo_array(([0.0], ([0], [0])), shape=(1, 1)), np.array([[1.0, np.nan]])
      print("got:", a @ b)
      print("expected:", a.tocsr() @ b)
