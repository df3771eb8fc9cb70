# Bugs in MXNet 1.9.1. Where one bug needs several entries, the first has the snippet.
format: 1
failures:
  - op: elemwise_add
    also: [elemwise_sub, elemwise_mul, grad_add, hypot, maximum, minimum, abs.backward, sign.backward,
      square.backward, relu.backward, cos.backward, cosh.backward]
    reason: >-
      Two csr arrays give a csr result with unsorted columns, and often with uninitialised entries past the
      end of indptr.
    kinds: [value, pattern, structure, memory, crash]
    storage: [csr, csr]
    when: not over and any(one.stored for one in inputs)
    counterexample:
      op: elemwise_add
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 1], data: [], indices: [], indptr: [0, 0]}
        - {stype: csr, dtype: float32, shape: [1, 1], data: [0.0], indices: [0], indptr: [0, 1]}
    snippet: |
      from mxnet import nd
      a, b = nd.array([[1, 0, 2]]).tostype("csr"), nd.array([[0, 3, 4]]).tostype("csr")
      result = nd.elemwise_add(a, b)
      print("got: columns", result.indices.asnumpy()[:3].tolist())
      print("expected: columns", [0, 1, 2])

  - op: elemwise_add
    also: [elemwise_sub, elemwise_mul, grad_add, hypot, maximum, minimum]
    reason: Writing the result of two csr arrays over one of them destroys it before it is read.
    kinds: [value, pattern, structure, memory, crash]
    storage: [csr, csr]
    when: over
    counterexample:
      op: elemwise_add
      inputs:
        - {stype: csr, dtype: float32, shape: [2, 1], data: [1.0], indices: [0], indptr: [0, 0, 1]}
        - {stype: csr, dtype: float32, shape: [2, 1], data: [2.0], indices: [0], indptr: [0, 0, 1]}
      requests: {output: {req: inplace, over: rhs}}
    snippet: |
      from mxnet import nd
      a, b = nd.array([[0], [2]]).tostype("csr"), nd.array([[10], [0]]).tostype("csr")
      print("expected:", [[10.0], [2.0]], flush=True)
      print("got:", nd.elemwise_add(a, b, out=a).asnumpy().tolist())

  - op: abs
    also: [arcsin, arcsinh, arctan, arctanh, cbrt, ceil, degrees, expm1, fix, floor, log1p, negative, radians,
      relu, rint, round, round_ste, sign, sign_ste, sin, sinh, sqrt, square, tan, tanh, trunc,
      negative.backward, elemwise_sub.backward]
    reason: When a sparse input stores nothing, `out` keeps its old content.
    kinds: [value, pattern]
    when: has_out and not over and storage[0] != 'dense' and inputs[0].stored == 0
    counterexample:
      op: abs
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 1], data: [], indices: [], indptr: [0, 0]}
      requests: {output: {req: write, out: {stype: csr, dtype: float32, shape: [1, 1], data: [10.0], indices: [0], index_dtype: int64, indptr: [0, 1]}}}
    snippet: |
      from mxnet import nd
      out = nd.array([[7]]).tostype("csr")
      nd.abs(nd.sparse.zeros("csr", (1, 1)), out=out)
      print("got:", out.asnumpy().tolist())
      print("expected:", [[0.0]])

  - op: elemwise_sub.backward
    reason: >-
      With a sparse output gradient and no gradient asked for lhs, the indices of the gradient of rhs are
      never written.
    kinds: [value, pattern, structure, memory, crash]
    when: out_grad.stype != 'dense' and (wrt == (1,) or requests[0] == 'null')
    counterexample:
      op: elemwise_sub
      inputs:
        - {stype: default, dtype: float32, shape: [1, 1], data: [0.0]}
        - {stype: default, dtype: float32, shape: [1, 1], data: [0.0]}
      out_grads:
        - {stype: csr, dtype: float32, shape: [1, 1], data: [3.0], indices: [0], indptr: [0, 1]}
      wrt: [1]
    snippet: |
      from mxnet import autograd, nd
      lhs, rhs, grad = (nd.array([[0], [0], [0], [5]]).tostype("row_sparse") for _ in range(3))
      rhs.attach_grad()
      with autograd.record():
          output = nd.elemwise_sub(lhs, rhs)
      output.backward(grad)
      print("got: rows", rhs.grad.indices.asnumpy().tolist())
      print("expected: rows", [3])

  - op: elemwise_mul.backward
    reason: The gradient of a dense array times a csr one raises unless that of the dense one is written.
    kinds: [error]
    when: "'csr' in storage and (wrt == ((0,) if lhs.stype == 'csr' else (1,)) or 'null' in requests)"
    counterexample:
      op: elemwise_mul
      inputs:
        - {stype: default, dtype: float32, shape: [1, 1], data: [1.0]}
        - {stype: csr, dtype: float32, shape: [1, 1], data: [], indices: [], indptr: [0, 0]}
      out_grads:
        - {stype: default, dtype: float32, shape: [1, 1], data: [2.0]}
      wrt: [1]
    snippet: |
      from mxnet import autograd, nd
      x = nd.array([[2]]).tostype("csr")
      x.attach_grad()
      with autograd.record():
          output = nd.elemwise_mul(x, nd.array([[3]]))
      print("expected:", [[3.0]], flush=True)
      print("got:", autograd.grad(output, [x], nd.ones((1, 1)))[0].asnumpy().tolist())

  - op: scatter_elemwise_div
    reason: >-
      Writing the quotient over a row_sparse divisor that stores other rows destroys it before it is read.
    kinds: [value, pattern, structure, memory]
    storage: [row_sparse, row_sparse]
    when: over == ('rhs',)
    counterexample:
      op: scatter_elemwise_div
      inputs:
        - {stype: row_sparse, dtype: float32, shape: [2], data: [0.0, 0.0], indices: [0, 1]}
        - {stype: row_sparse, dtype: float32, shape: [2], data: [3.0], indices: [0]}
      requests: {output: {req: inplace, over: rhs}}
    snippet: |
      from mxnet import nd
      lhs, rhs = nd.array([[6], [6]]).tostype("row_sparse"), nd.array([[0], [3]]).tostype("row_sparse")
      print("got:", nd._internal._scatter_elemwise_div(lhs, rhs, out=rhs).asnumpy().tolist())
      print("expected:", [[float("inf")], [2.0]])

  - op: scatter_elemwise_div
    reason: A csr divisor is made dense as float32 whatever its type, so every other type raises.
    kinds: [error]
    storage: [row_sparse, csr]
    when: dtype != 'float32'
    counterexample:
      op: scatter_elemwise_div
      inputs:
        - {stype: row_sparse, dtype: float64, shape: [1, 1], data: [], indices: []}
        - {stype: csr, dtype: float64, shape: [1, 1], data: [1.0], indices: [0], indptr: [0, 1]}
    snippet: |
      from mxnet import nd
      lhs, rhs = (nd.array([[6]], dtype="float64").tostype(stype) for stype in ("row_sparse", "csr"))
      print("expected:", [[1.0]], flush=True)
      print("got:", nd._internal._scatter_elemwise_div(lhs, rhs).asnumpy().tolist())

  - op: add_n
    reason: >-
      A sum of row_sparse arrays, or of five dense ones, that is written over an input destroys it before it
      is read.
    kinds: [value, pattern, structure, memory]
    when: over and ('row_sparse' in storage or arity > 4 and over != ('args0',))
    counterexample:
      op: add_n
      attrs: {num_args: 2}
      inputs:
        - {stype: row_sparse, dtype: float32, shape: [1], data: [1.0], indices: [0]}
        - {stype: row_sparse, dtype: float32, shape: [1], data: [], indices: []}
      requests: {output: {req: inplace, over: args0}}
    snippet: |
      from mxnet import nd
      a, b = nd.array([[1]]).tostype("row_sparse"), nd.array([[2]]).tostype("row_sparse")
      print("got:", nd.add_n(a, b, out=a).asnumpy().tolist())
      print("expected:", [[3.0]])

  - op: add_n
    reason: >-
      A sum of five dense and row_sparse arrays takes them to have 2 axes: with more it drops values, and with
      one it raises.
    kinds: [value, error]
    when: arity > 4 and 'row_sparse' in storage and 'dense' in storage and outputs[0].ndim != 2
    counterexample:
      op: add_n
      attrs: {num_args: 5}
      inputs:
        - {stype: row_sparse, dtype: float32, shape: [1], data: [], indices: []}
        - {stype: default, dtype: float32, shape: [1], data: [1.0]}
        - {stype: default, dtype: float32, shape: [1], data: [2.0]}
        - {stype: default, dtype: float32, shape: [1], data: [3.0]}
        - {stype: default, dtype: float32, shape: [1], data: [4.0]}
    snippet: |
      from mxnet import nd
      ones = nd.ones((1, 1, 2))
      print("got:", nd.add_n(ones, ones, ones, ones, ones.tostype("row_sparse")).asnumpy().tolist())
      print("expected:", [[[5.0, 5.0]]])

  - op: power.backward
    reason: The gradient of the base is NaN, not 0, where the exponent is 0 and the base is 0 or tiny.
    kinds: [value]
    when: 0 in wrt and rhs.has_zero
    counterexample:
      op: power
      inputs:
        - {stype: default, dtype: float32, shape: [1], data: [0.0]}
        - {stype: default, dtype: float32, shape: [1], data: [0.0]}
      out_grads:
        - {stype: default, dtype: float32, shape: [1], data: [3.0]}
      wrt: [0]
    snippet: |
      from mxnet import autograd, nd
      base = nd.array([0])
      base.attach_grad()
      with autograd.record():
          output = base ** nd.array([0])
      output.backward()
      print("got:", base.grad.asnumpy().tolist())
      print("expected:", [0.0])

  - op: broadcast_mul
    also: [broadcast_div]
    reason: A csr operand that must itself be broadcast gives a malformed result, an exception or a crash.
    kinds: [value, pattern, structure, storage, memory, error, crash]
    storage: [csr, dense]
    when: >-
      not (rhs.ndim <= 2 and prod(rhs.shape[:-1]) in (1, lhs.shape[0]) and rhs.shape[-1] in (1, lhs.shape[1]))
    counterexample:
      op: broadcast_mul
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 1], data: [1.0], indices: [0], indptr: [0, 1]}
        - {stype: default, dtype: float32, shape: [2, 1], data: [2.0, 3.0]}
    snippet: |
      from mxnet import nd
      result = nd.broadcast_mul(nd.array([[1, 2]]).tostype("csr"), nd.array([[3, 4], [5, 6]]))
      print("got: 2 rows, and an indptr of length", len(result.indptr))
      print("expected: 2 rows, and an indptr of length", 3)

  - op: broadcast_add
    also: [broadcast_sub, broadcast_add.backward, broadcast_sub.backward]
    reason: Adding a dense array raises if the csr operand must itself be broadcast.
    kinds: [error]
    when: >-
      any((one.stype, other.stype) == ('csr', 'dense') and not (other.ndim <= 2 and prod(other.shape[:-1]) in
      (1, one.shape[0]) and other.shape[-1] in (1, one.shape[1])) for one, other in ((lhs, rhs), (rhs, lhs)))
    counterexample:
      op: broadcast_add
      inputs:
        - {stype: default, dtype: float32, shape: [2, 1], data: [1.0, 2.0]}
        - {stype: csr, dtype: float32, shape: [1, 1], data: [], indices: [], indptr: [0, 0]}
    snippet: |
      from mxnet import nd
      print("expected:", [[3.0, 4.0]], flush=True)
      print("got:", nd.broadcast_add(nd.array([[1]]).tostype("csr"), nd.array([[2, 3]])).asnumpy().tolist())

  - op: broadcast_div
    reason: Dividing a csr array by a dense one of the same shape raises.
    kinds: [error]
    storage: [csr, dense]
    when: lhs.shape == rhs.shape and lhs.size > 1 and lhs.shape[0] > 1
    counterexample:
      op: broadcast_div
      inputs:
        - {stype: csr, dtype: float32, shape: [2, 2], data: [], indices: [], indptr: [0, 0, 0]}
        - {stype: default, dtype: float32, shape: [2, 2], data: [1.0, 2.0, 3.0, 4.0]}
    snippet: |
      from mxnet import nd
      a = nd.array([[1, 2], [3, 4]])
      print("expected:", [[1.0, 1.0], [1.0, 1.0]], flush=True)
      print("got:", nd.broadcast_div(a.tostype("csr"), a).asnumpy().tolist())

  - op: broadcast_mul
    also: [broadcast_div]
    reason: A csr array of one row meets only the first element of a dense row.
    kinds: [value]
    storage: [csr, dense]
    when: lhs.shape[0] == 1 < lhs.shape[1] and lhs.shape == rhs.shape
    counterexample:
      op: broadcast_mul
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 2], data: [1.0], indices: [1], indptr: [0, 1]}
        - {stype: default, dtype: float32, shape: [1, 2], data: [2.0, 3.0]}
    snippet: |
      from mxnet import nd
      print("got:", nd.broadcast_mul(nd.array([[1, 1]]).tostype("csr"), nd.array([[2, 3]])).asnumpy().tolist())
      print("expected:", [[2.0, 3.0]])

  - op: div_scalar
    reason: Dividing integers by 0, or by a scalar that truncates to 0, ends the process with SIGFPE.
    kinds: [error, crash]
    dtypes: [int32, int64, int8, uint8]
    when: abs(scalar) < 1
    counterexample:
      op: div_scalar
      attrs: {scalar: 0}
      inputs:
        - {stype: default, dtype: int32, shape: [1], data: [3]}
      refused: true
    snippet: |
      from mxnet import nd
      print("expected: 6, or an error", flush=True)
      print("got:", (nd.array([3], dtype="int32") / 0.5).asnumpy())

  - op: elemwise_div
    also: [scatter_elemwise_div, broadcast_div, elemwise_div.backward, scatter_elemwise_div.backward,
      broadcast_div.backward]
    reason: Dividing integers by an array that holds a 0 ends the process with SIGFPE.
    kinds: [error, crash]
    dtypes: [int32, int64, int8, uint8]
    when: rhs.has_zero or rhs.stored < rhs.size
    counterexample:
      op: elemwise_div
      inputs:
        - {stype: default, dtype: int32, shape: [1], data: [0]}
        - {stype: default, dtype: int32, shape: [1], data: [0]}
    snippet: |
      from mxnet import nd
      print("expected: an error", flush=True)
      print("got:", nd.elemwise_div(nd.array([3], dtype="int32"), nd.array([0], dtype="int32")).asnumpy())

  - op: div_scalar
    also: [div_scalar.backward]
    reason: Dividing the smallest int32 or int64 by −1 ends the process with SIGFPE.
    kinds: [crash]
    dtypes: [int32, int64]
    when: scalar == -1 and inputs[0].stored and not fits(-inputs[0].min, dtype)
    counterexample:
      op: div_scalar
      attrs: {scalar: -1}
      inputs:
        - {stype: default, dtype: int32, shape: [1], data: [-2147483648]}
    snippet: |
      from mxnet import nd
      print("expected: -2147483648, as the quotient wraps, or an error", flush=True)
      print("got:", (nd.array([-2**31], dtype="int32") / -1).asnumpy())

  - op: elemwise_div
    also: [scatter_elemwise_div, broadcast_div, elemwise_div.backward, scatter_elemwise_div.backward,
      broadcast_div.backward]
    reason: Dividing the smallest int32 or int64 by an array that holds −1 ends the process with SIGFPE.
    kinds: [crash]
    dtypes: [int32, int64]
    when: rhs.min < 0 and any(one.stored and not fits(-one.min, dtype) for one in inputs)
    counterexample:
      op: elemwise_div
      inputs:
        - {stype: default, dtype: int32, shape: [1, 1, 1, 1], data: [-2147483648]}
        - {stype: default, dtype: int32, shape: [1, 1, 1, 1], data: [-1]}

  - op: elemwise_div.backward
    also: [scatter_elemwise_div.backward, broadcast_div.backward]
    reason: The integer gradient of the dividend is multiplied by 1 / rhs, which has been truncated to 0.
    kinds: [value]
    dtypes: [int32, int64, int8, uint8]
    when: 0 in wrt
    counterexample:
      op: elemwise_div
      inputs:
        - {stype: default, dtype: int32, shape: [1], data: [2]}
        - {stype: default, dtype: int32, shape: [1], data: [3]}
      out_grads:
        - {stype: default, dtype: int32, shape: [1], data: [4]}
      wrt: [0]
    snippet: |
      from mxnet import autograd, nd
      lhs = nd.array([1], dtype="int32")
      lhs.attach_grad()
      with autograd.record():
          output = nd.elemwise_div(lhs, nd.array([2], dtype="int32"))
      output.backward(nd.array([6], dtype="int32"))
      print("got:", lhs.grad.asnumpy().tolist())
      print("expected:", [3])

  - op: elemwise_div.backward
    also: [scatter_elemwise_div.backward, broadcast_div.backward]
    reason: The integer gradient of the divisor is computed in float32, which loses digits of a large dividend.
    kinds: [value]
    dtypes: [int32, int64]
    when: 1 in wrt and max(lhs.max, -lhs.min) > 2 ** 23
    counterexample:
      op: elemwise_div
      inputs:
        - {stype: default, dtype: int32, shape: [1], data: [16777217]}
        - {stype: default, dtype: int32, shape: [1], data: [1]}
      out_grads:
        - {stype: default, dtype: int32, shape: [1], data: [1]}
      wrt: [1]
    snippet: |
      import numpy as np
      from mxnet import autograd, nd
      rhs = nd.array([1], dtype="int32")
      rhs.attach_grad()
      with autograd.record():
          output = nd.elemwise_div(nd.array(np.int32([16777217]), dtype="int32"), rhs)
      output.backward()
      print("got:", rhs.grad.asnumpy().tolist())
      print("expected:", [-16777217])

  - op: mul_scalar
    also: [div_scalar, plus_scalar, minus_scalar, scatter_plus_scalar, scatter_minus_scalar,
      gradientmultiplier]
    reason: A scalar that an integer array's type cannot hold is silently truncated to that type.
    kinds: [error]
    dtypes: [int32, int64, int8, uint8]
    when: not fits(scalar, dtype)
    counterexample:
      op: mul_scalar
      attrs: {scalar: 0.5}
      inputs:
        - {stype: default, dtype: int32, shape: [1], data: [3]}
      refused: true
    snippet: |
      from mxnet import nd
      print("got:", (nd.array([2], dtype="int32") * 2.5).asnumpy().tolist())
      print("expected: [5], or an error")

  - op: equal_scalar
    also: [not_equal_scalar, greater_scalar, greater_equal_scalar, lesser_scalar, lesser_equal_scalar]
    reason: Integers are compared with a scalar that has been truncated to their type.
    kinds: [value]
    dtypes: [int32, int64, int8, uint8]
    when: not fits(scalar, dtype)
    counterexample:
      op: equal_scalar
      attrs: {scalar: 0.5}
      inputs:
        - {stype: default, dtype: int32, shape: [1], data: [0]}
    snippet: |
      from mxnet import nd
      print("got:", (nd.array([0, 1], dtype="int32") == 0.5).asnumpy().tolist())
      print("expected:", [0, 0])

  - op: clip
    reason: A bound that an integer array's type cannot hold is silently truncated to that type.
    kinds: [error]
    dtypes: [int32, int64, int8, uint8]
    when: refused and a_min <= a_max
    counterexample:
      op: clip
      attrs: {a_min: 0.5, a_max: 1}
      inputs:
        - {stype: default, dtype: int32, shape: [1], data: [3]}
      refused: true
    snippet: |
      from mxnet import nd
      print("got:", nd.clip(nd.array([0], dtype="int32"), 0.5, 2).asnumpy().tolist())
      print("expected: a value from 0.5 to 2, or an error")

  - op: abs
    also: [ceil, fix, floor, rint, round, round_ste, trunc]
    reason: An int64 goes through a double, which changes values beyond 2⁵³.
    kinds: [value]
    dtypes: [int64]
    when: max(data.max, -data.min) >= 2 ** 53
    counterexample:
      op: abs
      inputs:
        - {stype: default, dtype: int64, shape: [1], data: [-2305843009213693951]}
    snippet: |
      from mxnet import nd
      print("got:", nd.abs(nd.array([2**53 + 1], dtype="int64")).asnumpy().tolist())
      print("expected:", [2**53 + 1])

  - op: square
    reason: An integer is squared as a double, so a large int64 loses digits, and an overflow does not wrap.
    kinds: [value]
    dtypes: [int32, int64]
    when: max(data.max, -data.min) > (46340 if dtype == 'int32' else 9e7)
    counterexample:
      op: square
      inputs:
        - {stype: default, dtype: int32, shape: [1], data: [2000000000]}
    snippet: |
      from mxnet import nd
      print("got:", nd.square(nd.array([2**27 + 1], dtype="int64")).asnumpy().tolist())
      print("expected:", [(2**27 + 1) ** 2])

  - op: square.backward
    reason: An integer is doubled as a double, so a large int64 loses digits, and an overflow does not wrap.
    kinds: [value]
    dtypes: [int32, int64]
    when: max(data.max, -data.min) >= (2 ** 30 if dtype == 'int32' else 2 ** 53)
    counterexample:
      op: square
      inputs:
        - {stype: default, dtype: int32, shape: [1], data: [-2000000000]}
      out_grads:
        - {stype: default, dtype: int32, shape: [1], data: [-1]}
      wrt: [0]

  - op: mul_scalar
    also: [div_scalar, plus_scalar, minus_scalar, scatter_plus_scalar, scatter_minus_scalar,
      mul_scalar.backward, div_scalar.backward, gradientmultiplier.backward]
    reason: A scalar with a large exponent is not read back as the double that was given.
    kinds: [value]
    dtypes: [float64]
    when: isfinite(scalar) and abs(scalar) > 1e22
    counterexample:
      op: mul_scalar
      attrs: {scalar: 1.0e+30}
      inputs:
        - {stype: default, dtype: float64, shape: [1], data: [1.0]}
    snippet: |
      from mxnet import nd
      print("got:", (nd.ones(1, dtype="float64") * 1e30).asnumpy().tolist())
      print("expected:", [1e30])

  - op: degrees
    also: [radians, degrees.backward, radians.backward]
    reason: float64 arithmetic uses π, and float attributes, rounded to float32.
    kinds: [value]
    dtypes: [float64]
    counterexample:
      op: degrees
      inputs:
        - {stype: default, dtype: float64, shape: [1], data: [1.0]}
    snippet: |
      from mxnet import nd
      print("got:", nd.degrees(nd.ones(1, dtype="float64")).asnumpy().tolist())
      print("expected:", [57.29577951308232])

  - op: linear_regression_output.backward
    also: [logistic_regression_output.backward, mae_regression_output.backward]
    reason: A float64 gradient is scaled by a factor rounded to float32.
    kinds: [value]
    dtypes: [float64]
    when: grad_scale * data.shape[0] / data.size * 1024 % 1 or abs(grad_scale) > 2 ** 24
    counterexample:
      op: linear_regression_output
      attrs: {grad_scale: 0.1}
      inputs:
        - {stype: default, dtype: float64, shape: [1], data: [1.0]}
        - {stype: default, dtype: float64, shape: [1], data: [2.0]}
      out_grads:
        - {stype: default, dtype: float64, shape: [1], data: [3.0]}
      wrt: [0]

  - op: clip
    also: [clip.backward]
    reason: float64 values are clipped to bounds rounded to float32.
    kinds: [value]
    dtypes: [float64]
    when: any(isfinite(one) and (one * 1024 % 1 or abs(one) > 2 ** 24) for one in (a_min, a_max))
    counterexample:
      op: clip
      attrs: {a_min: 0.1, a_max: 1}
      inputs:
        - {stype: default, dtype: float64, shape: [1], data: [0.0]}

  - op: quadratic
    also: [quadratic.backward]
    reason: float64 arithmetic uses coefficients rounded to float32.
    kinds: [value]
    dtypes: [float64]
    when: any(isfinite(one) and (one * 1024 % 1 or abs(one) > 2 ** 24) for one in (a, b, c))
    counterexample:
      op: quadratic
      attrs: {a: 0.1, b: 0.0, c: 0.0}
      inputs:
        - {stype: default, dtype: float64, shape: [1], data: [1.0]}

  - op: sgd_update
    also: [sgd_mom_update, adam_update, ftrl_update, adagrad_update, group_adagrad_update]
    reason: A float64 step uses hyperparameters rounded to float32.
    kinds: [value]
    dtypes: [float64]
    when: not refused
    counterexample:
      op: sgd_update
      attrs: {lr: 1, rescale_grad: 1.0, clip_gradient: -1.0, wd: 0.1, lazy_update: true}
      inputs:
        - {stype: default, dtype: float64, shape: [1], data: [1.0]}
        - {stype: default, dtype: float64, shape: [1], data: [2.0]}

  - op: sign
    also: [sign_ste]
    reason: The sign of NaN is 0.
    kinds: [value]
    when: data.has_nan
    counterexample:
      op: sign
      inputs:
        - {stype: default, dtype: float32, shape: [1], data: [nan]}
    snippet: |
      from mxnet import nd
      print("got:", nd.sign(nd.array([float("nan")])).asnumpy().tolist())
      print("expected:", [float("nan")])

  - op: norm.backward
    reason: The gradient of the L1 norm is 0 at NaN, as the sign of NaN is.
    kinds: [value]
    when: ord == 1 and data.has_nan
    counterexample:
      op: norm
      attrs: {ord: 1, axis: null, out_dtype: null, keepdims: false}
      inputs:
        - {stype: default, dtype: float32, shape: [1], data: [nan]}
      out_grads:
        - {stype: default, dtype: float32, shape: [1], data: [2.0]}
      wrt: [0]

  - op: clip
    reason: Clipping a sparse array to a range without 0 raises, although it is documented to work.
    kinds: [error]
    when: data.stype != 'dense' and (a_min > 0 or a_max < 0)
    counterexample:
      op: clip
      attrs: {a_min: 1.0, a_max: 1}
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 1], data: [], indices: [], indptr: [0, 0]}
    snippet: |
      from mxnet import nd
      print("expected:", [[1.0, 2.0]], flush=True)
      print("got:", nd.clip(nd.array([[0, 3]]).tostype("csr"), 1, 2).asnumpy().tolist())

  - op: clip
    reason: Crossed or NaN bounds are accepted, and crossed ones give a mix of both.
    kinds: [error]
    when: not a_min <= a_max
    counterexample:
      op: clip
      attrs: {a_min: 2, a_max: 1}
      inputs:
        - {stype: default, dtype: float32, shape: [1], data: [1.0]}
      refused: true
    snippet: |
      from mxnet import nd
      print("got:", nd.clip(nd.array([-2, 0]), 1, -1).asnumpy().tolist())
      print("expected: an error, or [-1.0, -1.0] as in NumPy")

  - op: clip.backward
    reason: With grad_req="add" the gradient overwrites the buffer.
    kinds: [value]
    when: "'add' in requests"
    counterexample:
      op: clip
      attrs: {a_min: 1, a_max: 1}
      inputs:
        - {stype: default, dtype: float32, shape: [1], data: [1.0]}
      out_grads:
        - {stype: default, dtype: float32, shape: [1], data: [2.0]}
      wrt: [0]
      requests: {data_grad: {req: add, out: {stype: default, dtype: float32, shape: [1], data: [10.0]}}}
    snippet: |
      from mxnet import autograd, nd
      data = nd.array([1])
      data.attach_grad("add")
      data.grad[:] = 10
      with autograd.record():
          output = nd.clip(data, 0, 2)
      output.backward()
      print("got:", data.grad.asnumpy().tolist())
      print("expected:", [11.0])

  - op: linear_regression_output.backward
    also: [logistic_regression_output.backward]
    reason: >-
      With a csr label the second axis of the data is taken for a whole row, so other ranks get a wrong
      gradient or an exception.
    kinds: [value, memory, error]
    when: label.stype == 'csr' and (data.ndim < 2 or data.shape[1] != label.shape[1])
    counterexample:
      op: linear_regression_output
      attrs: {grad_scale: 1.0}
      inputs:
        - {stype: default, dtype: float32, shape: [1], data: [1.0]}
        - {stype: csr, dtype: float32, shape: [1, 1], data: [], indices: [], indptr: [0, 0]}
      out_grads:
        - {stype: default, dtype: float32, shape: [1], data: [2.0]}
      wrt: [0]
    snippet: |
      from mxnet import autograd, nd
      data = nd.array([[[1, 2]]])
      data.attach_grad()
      with autograd.record():
          output = nd.LinearRegressionOutput(data, nd.array([[0, 5]]).tostype("csr"))
      output.backward()
      print("got:", data.grad.asnumpy().tolist())
      print("expected:", [[[0.5, -1.5]]])

  - op: linear_regression_output.backward
    also: [logistic_regression_output.backward, mae_regression_output.backward]
    reason: >-
      With grad_req="add" the old content of the buffer is scaled too, and the difference is added twice.
    kinds: [value]
    when: "'add' in requests"
    counterexample:
      op: linear_regression_output
      attrs: {grad_scale: 1.0}
      inputs:
        - {stype: default, dtype: float32, shape: [1], data: [1.0]}
        - {stype: default, dtype: float32, shape: [1], data: [2.0]}
      out_grads:
        - {stype: default, dtype: float32, shape: [1], data: [3.0]}
      wrt: [0]
      requests: {data_grad: {req: add, out: {stype: default, dtype: float32, shape: [1], data: [10.0]}}}
    snippet: |
      from mxnet import autograd, nd
      data = nd.array([[1, 2]])
      data.attach_grad("add")
      data.grad[:] = 10
      with autograd.record():
          output = nd.LinearRegressionOutput(data, nd.array([[0, 5]]))
      output.backward()
      print("got:", data.grad.asnumpy().tolist())
      print("expected:", [[10.5, 8.5]])

  - op: mae_regression_output.backward
    reason: The gradient is −1 where the prediction equals the label, and where their difference is NaN.
    kinds: [value]
    when: label.ties or not (output.finite and label.finite)
    counterexample:
      op: mae_regression_output
      attrs: {grad_scale: 1.0}
      inputs:
        - {stype: default, dtype: float32, shape: [1], data: [0.0]}
        - {stype: default, dtype: float32, shape: [1], data: [0.0]}
      out_grads:
        - {stype: default, dtype: float32, shape: [1], data: [0.0]}
      wrt: [0]
    snippet: |
      from mxnet import autograd, nd
      data = nd.array([[1]])
      data.attach_grad()
      with autograd.record():
          output = nd.MAERegressionOutput(data, nd.array([[1]]))
      output.backward()
      print("got:", data.grad.asnumpy().tolist())
      print("expected:", [[0.0]])

  - op: where
    reason: With a csr condition, writing over x copies y there before x is read.
    kinds: [value]
    storage: [csr, dense, dense]
    when: "'x' in over"
    counterexample:
      op: where
      inputs:
        - {stype: csr, dtype: int32, shape: [1, 1], data: [-1], indices: [0], indptr: [0, 1]}
        - {stype: default, dtype: float32, shape: [1, 1], data: [2.0]}
        - {stype: default, dtype: float32, shape: [1, 1], data: [3.0]}
      requests: {output: {req: inplace, over: x}}
    snippet: |
      from mxnet import nd
      x, y = nd.array([[1, 2]]), nd.array([[7, 8]])
      print("got:", nd.where(nd.array([[1, 0]]).tostype("csr"), x, y, out=x).asnumpy().tolist())
      print("expected:", [[1.0, 8.0]])

  - op: retain
    also: [retain.backward]
    reason: Unsorted or repeated indices give a row_sparse result whose rows are unsorted or repeated.
    kinds: [structure]
    when: not (indices.sorted and indices.unique) and -1 < indices.min and indices.max < n
    counterexample:
      op: retain
      inputs:
        - {stype: row_sparse, dtype: float32, shape: [1], data: [1.0], indices: [0]}
        - {stype: default, dtype: int64, shape: [2], data: [0, 0]}
    snippet: |
      from mxnet import nd
      result = nd.sparse.retain(nd.array([[1], [2], [3]]).tostype("row_sparse"), nd.array([1, 1]))
      print("got: rows", result.indices.asnumpy().tolist())
      print("expected: rows", [1])

  - op: retain
    also: [retain.backward]
    reason: "An index out of range is not refused: it is stored, and memory outside the array may be read."
    kinds: [memory, error, crash]
    when: indices.min <= -1 or indices.max >= n
    counterexample:
      op: retain
      inputs:
        - {stype: row_sparse, dtype: float32, shape: [1], data: [], indices: []}
        - {stype: default, dtype: int8, shape: [1], data: [1]}
    snippet: |
      from mxnet import nd
      result = nd.sparse.retain(nd.array([[1], [0], [3]]).tostype("row_sparse"), nd.array([3]))
      print("got: rows", result.indices.asnumpy().tolist(), "of", result.shape[0])
      print("expected: an error")

  - op: take.backward
    reason: >-
      The gradient narrows the indices to 32 bits, so it goes to another element than the one that was taken.
    kinds: [value]
    when: mode != 'raise' and max(indices.max, -indices.min) >= 2 ** 31
    counterexample:
      op: take
      attrs: {axis: 0, mode: wrap}
      inputs:
        - {stype: default, dtype: float32, shape: [3], data: [1.0, 2.0, 3.0]}
        - {stype: default, dtype: float32, shape: [1], data: [-5.0e+18]}
      out_grads:
        - {stype: default, dtype: float32, shape: [1], data: [5.0]}
      wrt: [0]
    snippet: |
      from mxnet import autograd, nd
      a = nd.array([1, 2, 3])
      a.attach_grad()
      with autograd.record():
          output = nd.take(a, nd.array([2**32 + 1], dtype="int64"))
      output.backward()
      print("got:", a.grad.asnumpy().tolist())
      print("expected:", [0.0, 0.0, 1.0])

  - op: embedding.backward
    reason: >-
      The gradient narrows the ids to 32 bits, so it goes to another row than the one that was looked up.
    kinds: [value]
    when: not sparse_grad and max(data.max, -data.min) >= 2 ** 31
    counterexample:
      op: embedding
      attrs: {input_dim: 2, output_dim: 1, dtype: float32, sparse_grad: false}
      inputs:
        - {stype: default, dtype: float32, shape: [1], data: [5.0e+18]}
        - {stype: default, dtype: float32, shape: [2, 1], data: [2.0, 3.0]}
      out_grads:
        - {stype: default, dtype: float32, shape: [1, 1], data: [4.0]}
      wrt: [1]

  - op: take
    also: [take.backward]
    reason: >-
      Taking rows of a csr array by indices with several axes raises, or gives a csr result with more than 2
      axes.
    kinds: [structure, error]
    when: a.stype == 'csr' and axis == 0 and mode != 'raise' and indices.ndim > 1
    counterexample:
      op: take
      attrs: {axis: 0, mode: clip}
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 1], data: [1.0], indices: [0], indptr: [0, 1]}
        - {stype: default, dtype: float32, shape: [1, 1], data: [0.0]}
    snippet: |
      from mxnet import nd
      print("expected:", [[[1.0, 0.0]]], flush=True)
      print("got:", nd.take(nd.array([[1, 0]]).tostype("csr"), nd.array([[0]])).asnumpy().tolist())

  - op: take
    reason: In raise mode the rows of a csr array come out dense, although csr is documented.
    kinds: [storage]
    storage: [csr, dense]
    when: axis == 0 and mode == 'raise' and indices.ndim == 1
    counterexample:
      op: take
      attrs: {axis: 0, mode: raise}
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 1], data: [], indices: [], indptr: [0, 0]}
        - {stype: default, dtype: int32, shape: [1], data: [0]}
    snippet: |
      from mxnet import nd
      print("got:", nd.take(nd.array([[1, 0]]).tostype("csr"), nd.array([0]), mode="raise").stype)
      print("expected:", "csr")

  - op: take
    also: [take.backward]
    reason: >-
      The last valid index is converted to the type of the indices, so with a narrow type the range check is
      wrong.
    kinds: [error]
    when: mode == 'raise' and (not fits(n - 1, indices.dtype) or indices.dtype == 'float16' and n > 2049)
    counterexample:
      op: take
      attrs: {axis: 0, mode: raise}
      inputs:
        - {stype: default, dtype: float32, shape: [129], data: [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]}
        - {stype: default, dtype: int8, shape: [1], data: [0]}
    snippet: |
      from mxnet import nd
      print("expected:", [1.0], flush=True)
      print("got:", nd.take(nd.arange(257), nd.array([1], dtype="uint8"), mode="raise").asnumpy().tolist())

  - op: embedding
    also: [sparse_embedding, embedding.backward, sparse_embedding.backward]
    reason: >-
      The last valid id is converted to the type of the ids, so with a narrow type the range check is wrong.
    kinds: [error]
    when: >-
      'row_sparse' in (weight.stype, outputs[0].stype) and (not fits(input_dim - 1, data.dtype) or data.dtype
      == 'float16' and input_dim > 2049)
    counterexample:
      op: embedding
      attrs: {input_dim: 129, output_dim: 1, dtype: float32, sparse_grad: false}
      inputs:
        - {stype: default, dtype: int8, shape: [1], data: [1]}
        - {stype: row_sparse, dtype: float32, shape: [129, 1], data: [2.0], indices: [0]}

  - op: embedding
    also: [embedding.backward]
    reason: >-
      With a row_sparse weight an id out of range raises, although it is documented to be clipped without
      sparse_grad.
    kinds: [error]
    when: weight.stype == 'row_sparse' and not sparse_grad and (data.min < 0 or data.max > input_dim - 1)
    counterexample:
      op: embedding
      attrs: {input_dim: 1, output_dim: 1, dtype: float32, sparse_grad: false}
      inputs:
        - {stype: default, dtype: float16, shape: [1], data: [1.0]}
        - {stype: row_sparse, dtype: float32, shape: [1, 1], data: [2.0], indices: [0]}
    snippet: |
      from mxnet import nd
      weight = nd.array([[1], [2]]).tostype("row_sparse")
      print("expected:", [[2.0]], flush=True)
      print("got:", nd.Embedding(nd.array([5]), weight, input_dim=2, output_dim=1).asnumpy().tolist())

  - op: slice
    reason: >-
      A begin before the first row of a csr array is neither refused nor clamped, so memory outside indptr is
      read.
    kinds: [memory, error, crash]
    storage: [csr]
    when: begin[0] != None and begin[0] < -data.shape[0]
    counterexample:
      op: slice
      attrs: {begin: [-9], end: [null], step: []}
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 1], data: [], indices: [], indptr: [0, 0]}
      refused: true
    snippet: |
      from mxnet import nd
      print("expected: [[1.0]], or an error", flush=True)
      print("got:", nd.slice(nd.array([[1]]).tostype("csr"), begin=(-2**30,), end=(1,)).asnumpy().tolist())

  - op: slice
    reason: >-
      An empty window of a dense float32 array raises an internal error, where a csr array gives an empty
      result.
    kinds: [error]
    storage: [dense]
    dtypes: [float32]
    when: outputs[0].size == 0
    counterexample:
      op: slice
      attrs: {begin: [1], end: [null], step: []}
      inputs:
        - {stype: default, dtype: float32, shape: [1], data: [1.0]}
    snippet: |
      from mxnet import nd
      print("expected:", (0, 1), flush=True)
      result = nd.slice(nd.array([[1], [2]]), begin=(1,), end=(1,))
      nd.waitall()
      print("got:", result.shape)

  - op: edge_id
    reason: A vertex out of range is not refused, and memory outside indptr is read.
    kinds: [error, crash]
    when: min(u.min, v.min) <= -1 or u.max >= m or v.max >= n
    counterexample:
      op: edge_id
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 1], data: [1.0], indices: [0], indptr: [0, 1]}
        - {stype: default, dtype: int64, shape: [1], data: [2]}
        - {stype: default, dtype: int64, shape: [1], data: [0]}
    snippet: |
      from mxnet import nd
      graph = nd.array([[5]]).tostype("csr")
      print("expected: an error", flush=True)
      print("got:", nd.contrib.edge_id(graph, nd.array([2e9]), nd.array([0])).asnumpy().tolist())

  - op: dgl_subgraph
    reason: Unsorted vertices, or ones out of range, abort the process or are not refused.
    kinds: [error, crash]
    when: any(not (one.sorted and one.unique) or one.min < 0 or one.max >= n for one in vertices)
    counterexample:
      op: dgl_subgraph
      attrs: {num_args: 2, return_mapping: true}
      inputs:
        - {stype: csr, dtype: int64, shape: [1, 1], data: [], indices: [], indptr: [0, 0]}
        - {stype: default, dtype: int64, shape: [1], data: [1]}
    snippet: |
      from mxnet import nd
      graph = nd.array([[0, 1], [2, 0]], dtype="int64").tostype("csr")
      print("expected: an exception", flush=True)
      print("got:", nd.contrib.dgl_subgraph(graph, nd.array([1, 0], dtype="int64"), return_mapping=False).asnumpy())

  - op: dot
    reason: A dense array times a transposed csr one comes out csr, although dense is documented.
    kinds: [storage, error]
    storage: [dense, csr]
    when: transpose_b and not transpose_a and forward_stype == None and lhs.ndim == 2
    counterexample:
      op: dot
      attrs: {transpose_a: false, transpose_b: true, forward_stype: null}
      inputs:
        - {stype: default, dtype: float32, shape: [1, 1], data: [1.0]}
        - {stype: csr, dtype: float32, shape: [1, 1], data: [], indices: [], indptr: [0, 0]}
    snippet: |
      from mxnet import nd
      print("got:", nd.dot(nd.array([[1, 2]]), nd.array([[0, 1]]).tostype("csr"), transpose_b=True).stype)
      print("expected:", "default")

  - op: dot
    also: [dot.backward]
    reason: A product with a csr array raises, and does not fall back, unless the other operand has 2 axes.
    kinds: [error]
    when: >-
      lhs.stype == 'csr' and rhs.ndim != 2 and not transpose_b or rhs.stype == 'csr' and lhs.ndim != 2 and not
      transpose_a
    counterexample:
      op: dot
      attrs: {transpose_a: false, transpose_b: false, forward_stype: null}
      inputs:
        - {stype: default, dtype: float32, shape: [1], data: [1.0]}
        - {stype: csr, dtype: float32, shape: [1, 1], data: [], indices: [], indptr: [0, 0]}
    snippet: |
      from mxnet import nd
      print("expected:", [2.0], flush=True)
      print("got:", nd.dot(nd.array([[0, 1]]).tostype("csr"), nd.array([1, 2])).asnumpy().tolist())

  - op: dot
    also: [dot.backward]
    reason: >-
      A transposed csr array times a row_sparse one raises, and does not fall back, when a dense result is
      asked for.
    kinds: [error]
    when: >-
      (lhs.stype, rhs.stype) == ('csr', 'row_sparse') and transpose_a and not transpose_b and forward_stype ==
      'dense'
    counterexample:
      op: dot
      attrs: {transpose_a: true, transpose_b: false, forward_stype: dense}
      inputs:
        - {stype: csr, dtype: float32, shape: [2, 1], data: [1.0], indices: [0], indptr: [0, 1, 1]}
        - {stype: row_sparse, dtype: float32, shape: [2, 1], data: [2.0], indices: [0]}

  - op: dot.backward
    reason: The gradient of a csr operand is never written, and there is no error.
    kinds: [value, storage, memory]
    when: >-
      lhs.stype == 'csr' and 0 in wrt and not transpose_b or rhs.stype == 'csr' and 1 in wrt and not
      transpose_a
    counterexample:
      op: dot
      attrs: {transpose_a: false, transpose_b: false, forward_stype: null}
      inputs:
        - {stype: default, dtype: float32, shape: [1, 1], data: [1.0]}
        - {stype: csr, dtype: float32, shape: [1, 1], data: [], indices: [], indptr: [0, 0]}
      out_grads:
        - {stype: default, dtype: float32, shape: [1, 1], data: [2.0]}
      wrt: [1]
    snippet: |
      from mxnet import autograd, nd
      lhs = nd.array([[0, 1]]).tostype("csr")
      lhs.attach_grad(stype="default")
      with autograd.record():
          output = nd.dot(lhs, nd.array([[2], [3]]))
      output.backward()
      print("got:", lhs.grad.asnumpy().tolist())
      print("expected:", [[2.0, 3.0]])

  - op: fully_connected.backward
    reason: In float32 the gradient of the bias is never written unless that of the weight is too.
    kinds: [value, memory]
    dtypes: [float32]
    when: 2 in wrt and (1 not in wrt or requests[-2] == 'null')
    counterexample:
      op: fully_connected
      attrs: {num_hidden: 1, no_bias: false, flatten: true}
      inputs:
        - {stype: default, dtype: float32, shape: [1], data: [1.0]}
        - {stype: default, dtype: float32, shape: [1, 1], data: [2.0]}
        - {stype: default, dtype: float32, shape: [1], data: [3.0]}
      out_grads:
        - {stype: default, dtype: float32, shape: [1, 1], data: [4.0]}
      wrt: [2]
    snippet: |
      from mxnet import autograd, nd
      bias = nd.zeros(1)
      bias.attach_grad()
      with autograd.record():
          output = nd.FullyConnected(nd.ones((1, 1)), nd.ones((1, 1)), bias, num_hidden=1)
      output.backward()
      print("got:", bias.grad.asnumpy().tolist())
      print("expected:", [1.0])

  - op: fully_connected
    reason: Without flatten, data with one axis is refused when `out` is given.
    kinds: [error]
    when: has_out and data.ndim == 1 and not flatten
    counterexample:
      op: fully_connected
      attrs: {num_hidden: 1, no_bias: false, flatten: false}
      inputs:
        - {stype: default, dtype: float32, shape: [2], data: [1.0, 2.0]}
        - {stype: default, dtype: float32, shape: [1, 2], data: [3.0, 4.0]}
        - {stype: default, dtype: float32, shape: [1], data: [5.0]}
      requests: {output: {req: write, out: {stype: default, dtype: float32, shape: [1], data: [10.0]}}}
    snippet: |
      from mxnet import nd
      out = nd.zeros(1)
      print("expected:", [2.0], flush=True)
      nd.FullyConnected(nd.ones(2), nd.ones((1, 2)), num_hidden=1, no_bias=True, flatten=False, out=out)
      print("got:", out.asnumpy().tolist())

  - op: norm
    reason: The norm of a sparse array is infinite when the squares overflow, where the dense one is finite.
    kinds: [value]
    when: >-
      data.stype != 'dense' and data.finite and max(data.max, -data.min) > (1e16 if dtype == 'float32' else
      1e151)
    counterexample:
      op: norm
      attrs: {ord: 2, axis: null, out_dtype: null, keepdims: false}
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 1], data: [9.0e+19], indices: [0], indptr: [0, 1]}
    snippet: |
      from mxnet import nd
      print("got:", nd.norm(nd.array([[1e30]]).tostype("csr")).asnumpy())
      print("expected:", nd.norm(nd.array([[1e30]])).asnumpy())

  - op: norm
    reason: The norm is NaN, not infinite, when a term follows an infinite one.
    kinds: [value]
    when: >-
      not data.finite or ord == 1 and max(data.max, -data.min) * data.size > (3e38 if dtype == 'float32' else
      1e308)
    counterexample:
      op: norm
      attrs: {ord: 1, axis: null, out_dtype: null, keepdims: false}
      inputs:
        - {stype: default, dtype: float32, shape: [2], data: [-inf, 1.0]}
    snippet: |
      from mxnet import nd
      print("got:", nd.norm(nd.array([float("inf"), 1, 1]), ord=1).asnumpy().tolist())
      print("expected:", [float("inf")])

  - op: norm
    also: [norm.backward]
    reason: An out_dtype other than the type of the data raises.
    kinds: [error]
    when: out_dtype not in (None, dtype) and not refused
    counterexample:
      op: norm
      attrs: {ord: 2, axis: null, out_dtype: float64, keepdims: false}
      inputs:
        - {stype: default, dtype: float32, shape: [1], data: [1.0]}
    snippet: |
      from mxnet import nd
      print("expected:", [5.0], flush=True)
      print("got:", nd.norm(nd.array([3, 4]), out_dtype="float64").asnumpy().tolist())

  - op: square_sum
    also: [square_sum.backward]
    reason: >-
      exclude changes the shape of the result but not the axis that is summed, so values are wrong and memory
      is overrun.
    kinds: [value, pattern, structure, storage, memory, error, crash]
    when: exclude
    counterexample:
      op: square_sum
      attrs: {axis: [0], keepdims: true, exclude: true}
      inputs:
        - {stype: row_sparse, dtype: float32, shape: [1, 1], data: [], indices: []}
    snippet: |
      from mxnet import nd
      data = nd.array([[1, 2], [3, 4]]).tostype("row_sparse")
      print("got:", nd._internal._square_sum(data, axis=0, exclude=True).asnumpy().tolist())
      print("expected:", [5.0, 25.0])

  - op: getnnz
    reason: Counting by column raises, although it is documented.
    kinds: [error]
    when: axis == 0 and data.stored
    counterexample:
      op: getnnz
      attrs: {axis: 0}
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 1], data: [1.0], indices: [0], indptr: [0, 1]}
    snippet: |
      from mxnet import nd
      print("expected:", [0, 1], flush=True)
      print("got:", nd.contrib.getnnz(nd.array([[0, 1]]).tostype("csr"), axis=0).asnumpy().tolist())

  - op: mean.backward
    reason: With grad_req="add" the old content of the buffer is divided by the count too.
    kinds: [value]
    when: "'add' in requests"
    counterexample:
      op: mean
      attrs: {axis: null, keepdims: false, exclude: false}
      inputs:
        - {stype: default, dtype: float32, shape: [2], data: [1.0, 2.0]}
      out_grads:
        - {stype: default, dtype: float32, shape: [1], data: [3.0]}
      wrt: [0]
      requests: {data_grad: {req: add, out: {stype: default, dtype: float32, shape: [2], data: [10.0, 10.0]}}}
    snippet: |
      from mxnet import autograd, nd
      data = nd.array([1, 2])
      data.attach_grad("add")
      data.grad[:] = 10
      with autograd.record():
          output = nd.mean(data)
      output.backward()
      print("got:", data.grad.asnumpy().tolist())
      print("expected:", [10.5, 10.5])

  - op: mean
    reason: Integers are summed in their own type, so a mean that the type can hold wraps.
    kinds: [value]
    dtypes: [int32, int64, int8, uint8]
    when: >-
      data.stored and not all(fits(one * (data.size // outputs[0].size), dtype) for one in (data.min,
      data.max))
    counterexample:
      op: mean
      attrs: {axis: null, keepdims: false, exclude: false}
      inputs:
        - {stype: default, dtype: int32, shape: [2], data: [-2147483647, -2]}
    snippet: |
      from mxnet import nd
      print("got:", nd.mean(nd.array([100, 100], dtype="int8")).asnumpy().tolist())
      print("expected:", [100])

  - op: mean
    reason: >-
      The count is converted to the array's 8-bit type, so it wraps, and 256 elements end the process with
      SIGFPE.
    kinds: [value, crash]
    dtypes: [int8, uint8]
    when: not fits(data.size // outputs[0].size, dtype)
    counterexample:
      op: mean
      attrs: {axis: null, keepdims: false, exclude: false}
      inputs:
        - {stype: default, dtype: int8, shape: [256], data: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]}
    snippet: |
      from mxnet import nd
      print("expected:", [0], flush=True)
      print("got:", nd.mean(nd.zeros(256, dtype="int8")).asnumpy().tolist())

  - op: mean.backward
    reason: The gradient is divided by a count that has wrapped in the array's 8-bit type.
    kinds: [value]
    dtypes: [int8, uint8]
    when: not fits(data.size // out_grad.size, dtype)
    counterexample:
      op: mean
      attrs: {axis: null, keepdims: false, exclude: false}
      inputs:
        - {stype: csr, dtype: int8, shape: [1, 129], data: [], indices: [], indptr: [0, 0]}
      out_grads:
        - {stype: default, dtype: int8, shape: [1], data: [127]}
      wrt: [0]
      primer: one value

  - op: group_adagrad_update
    reason: Dense inputs pass storage inference and then raise, for lack of a kernel.
    kinds: [error]
    storage: [dense, dense, dense]
    counterexample:
      op: group_adagrad_update
      attrs: {lr: 1, rescale_grad: 1.0, clip_gradient: -1.0, epsilon: 1.0e-05}
      inputs:
        - {stype: default, dtype: float32, shape: [1, 1], data: [1.0]}
        - {stype: default, dtype: float32, shape: [1, 1], data: [2.0]}
        - {stype: default, dtype: float32, shape: [1, 1], data: [3.0]}
    snippet: |
      from mxnet import nd
      weight, grad, history = nd.ones((1, 1)), nd.ones((1, 1)), nd.zeros((1, 1))
      print("expected:", [[0.0]], flush=True)
      print("got:", nd.contrib.group_adagrad_update(weight, grad, history, lr=1, epsilon=0).asnumpy().tolist())

  - op: sgd_mom_update
    also: [adam_update, ftrl_update, adagrad_update]
    reason: >-
      A row_sparse state that stores only some rows is indexed as if it stored all, which gives wrong weights
      and overruns memory.
    kinds: [value, memory, error, crash]
    when: "any(0 < one.stored < one.size for one in inputs[2:])"
    counterexample:
      op: sgd_mom_update
      attrs: {lr: 1, rescale_grad: 1.0, clip_gradient: -0.5, momentum: 0.9, wd: 1.5, lazy_update: false}
      inputs:
        - {stype: row_sparse, dtype: float32, shape: [2, 2, 2], data: [1.0, 3.0, 3.0, 1.0, 3.0, 2.0, 3.0, 3.0], indices: [0, 1], index_dtype: int32}
        - {stype: row_sparse, dtype: float32, shape: [2, 2, 2], data: [], indices: [], index_dtype: int32}
        - {stype: row_sparse, dtype: float32, shape: [2, 2, 2], data: [1.0, 3.0, 3.0, 1.0], indices: [1]}
      refused: true
    snippet: |
      from mxnet import nd
      weight, grad, mom = (nd.array(rows).tostype("row_sparse") for rows in ([[1], [1]], [[1], [0]], [[0], [5]]))
      nd.sparse.sgd_mom_update(weight, grad, mom, lr=1, momentum=1, out=weight)
      print("got:", weight.asnumpy().tolist())
      print("expected: [[0.0], [1.0]], or an error")

  - op: adam_update
    reason: A step that is not lazy raises if a row_sparse state stores nothing, as a new one does.
    kinds: [error]
    storage: [row_sparse, row_sparse, row_sparse, row_sparse]
    when: not lazy_update and (mean.stored == 0 or var.stored == 0)
    counterexample:
      op: adam_update
      attrs: {lr: 1, rescale_grad: 1.0, clip_gradient: -1.0, beta1: 0.9, beta2: 0.999, epsilon: 1.0e-08, wd: 0.0, lazy_update: false}
      inputs:
        - {stype: row_sparse, dtype: float32, shape: [1], data: [1.0], indices: [0]}
        - {stype: row_sparse, dtype: float32, shape: [1], data: [], indices: []}
        - {stype: row_sparse, dtype: float32, shape: [1], data: [], indices: []}
        - {stype: row_sparse, dtype: float32, shape: [1], data: [], indices: []}
    snippet: |
      from mxnet import nd
      weight, grad = (nd.ones((1, 1)).tostype("row_sparse") for _ in range(2))
      mean, var = (nd.sparse.zeros("row_sparse", (1, 1)) for _ in range(2))
      print("expected:", [[0.0]], flush=True)
      nd.sparse.adam_update(weight, grad, mean, var, lr=1, beta1=0, beta2=0, lazy_update=False, out=weight)
      print("got:", weight.asnumpy().tolist())

  - op: sum
    also: [mean, norm, square_sum, broadcast_add.backward, broadcast_sub.backward, broadcast_mul.backward,
      broadcast_div.backward]
    reason: float16 is summed in float16, so small terms are lost and a partial sum overflows.
    kinds: [value]
    dtypes: [float16]
    when: inputs[0].stored > 1
    counterexample:
      op: sum
      inputs:
        - {stype: default, dtype: float16, shape: [3], data: [60000.0, 60000.0, -60000.0]}
    snippet: |
      from mxnet import nd
      print("got:", nd.array([60000, 60000], dtype="float16").mean().asscalar())
      print("expected:", 60000.0)

  - op: embedding.backward
    also: [take.backward]
    reason: The gradient of a lookup is summed in float16, so an id that occurs often stops counting.
    kinds: [value]
    dtypes: [float16]
    when: out_grad.size > 1
    counterexample:
      op: embedding
      attrs: {input_dim: 1, output_dim: 1, dtype: float16, sparse_grad: false}
      inputs:
        - {stype: default, dtype: int64, shape: [13], data: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]}
        - {stype: default, dtype: float16, shape: [1, 1], data: [1.0]}
      out_grads:
        - {stype: default, dtype: float16, shape: [13, 1], data: [2048, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]}
    snippet: |
      from mxnet import autograd, nd
      weight = nd.zeros((1, 1), dtype="float16")
      weight.attach_grad()
      with autograd.record():
          rows = nd.Embedding(nd.zeros(4096), weight, 1, 1, dtype="float16")
      rows.backward()
      print("got:", weight.grad.asscalar())
      print("expected:", 4096.0)

  - op: adam_update
    also: [sgd_update, sgd_mom_update, ftrl_update, adagrad_update, group_adagrad_update]
    reason: A float16 step rounds its hyperparameters to float16, where a beta2 of 0.9999 is 1.
    kinds: [value]
    dtypes: [float16]
    when: not refused
    counterexample:
      op: adam_update
      attrs: {lr: 0.1, beta2: 0.999}
      inputs:
        - {stype: default, dtype: float16, shape: [1], data: [1.0]}
        - {stype: default, dtype: float16, shape: [1], data: [10.0]}
        - {stype: default, dtype: float16, shape: [1], data: [0.0]}
        - {stype: default, dtype: float16, shape: [1], data: [0.0]}
    snippet: |
      from mxnet import nd
      weight, grad, mean, var = (nd.array([x], dtype="float16") for x in (1, 100, 0, 0))
      nd.adam_update(weight, grad, mean, var, lr=0.1, beta2=0.9999)
      print("got:", var.asscalar())
      print("expected:", 1.0)
