# Bugs in torch 2.13.0 on the CPU. Each snippet shows one without opconform.
format: 1
failures:
  - op: elemwise_add
    also: [elemwise_sub, sgd_update, adam_update]
    reason: Adding a COO vector to a dense view counts the view's offset twice, and writes to the wrong place.
    kinds: [value, memory]
    when: has_out and inputs[0].ndim == 1 and 'dense' in storage and 'row_sparse' in storage
    counterexample:
      op: elemwise_add
      attrs: {}
      inputs:
        - {stype: default, dtype: float32, shape: [2], data: [1.0, 1.0]}
        - {stype: row_sparse, dtype: float32, shape: [2], data: [2.0], indices: [1], index_dtype: int64}
      requests: {output: {req: inplace, over: lhs}}
    snippet: |
      import torch
      memory = torch.zeros(6)
      memory[2:4].add_(torch.tensor([0.0, 1.0]).to_sparse())
      print("got:", memory.tolist())
      print("expected:", [0.0, 0.0, 0.0, 1.0, 0.0, 0.0])

  - op: cast_storage
    also: [elemwise_add, elemwise_sub, log1p.backward, sgd_update]
    reason: Adding a COO tensor to a dense one, as `to_dense` does, takes the stride of its values for the
      length of a row.
    kinds: [value, memory]
    when: strided and outputs[0].stype == 'dense' and any(one.stype == 'row_sparse' and one.stored * one.shape[0]
      == one.size for one in inputs)
    counterexample:
      op: cast_storage
      attrs: {stype: dense}
      inputs:
        - {stype: row_sparse, dtype: float32, shape: [2, 2], data: [1.0, 2.0], indices: [0], index_dtype: int64}
      layouts: {data: padded}
    snippet: |
      import torch
      values = torch.tensor([[1.0, 2.0, 9.0]])[:, :2]
      rows = torch.sparse_coo_tensor([[0]], values, (2, 2), is_coalesced=True, check_invariants=True)
      print("got:", rows.to_dense().tolist())
      print("expected:", [[1.0, 2.0], [0.0, 0.0]])

  - op: elemwise_add
    also: [elemwise_sub, sgd_update, adam_update]
    reason: Adding a COO tensor to a dense one, as `to_dense` does, takes the stride of its values for the
      length of a row.
    kinds: [value, memory]
    when: has_out and inputs[0].size == 0 and 'dense' in storage and 'row_sparse' in storage
    counterexample:
      op: elemwise_add
      attrs: {}
      inputs:
        - {stype: default, dtype: float32, shape: [2, 0], data: []}
        - {stype: row_sparse, dtype: float32, shape: [2, 0], data: [], indices: [1], index_dtype: int64}
      requests: {output: {req: inplace, over: lhs}}

  - op: sum
    reason: The sum of a CSR tensor along one axis ignores the stride of its values.
    kinds: [value, memory]
    storage: [csr]
    when: strided
    counterexample:
      op: sum
      attrs: {axis: 1}
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 2], data: [1.0, 2.0], indices: [0, 1], index_dtype: int64, indptr: [
            0, 2]}
      layouts: {data: sliced}
    snippet: |
      import torch
      values = torch.tensor([1.0, 100.0, 2.0])[::2]
      matrix = torch.sparse_csr_tensor([0, 2], [0, 1], values, (1, 2), check_invariants=True)
      print("got:", matrix.sum(1, keepdim=True).to_dense().item())
      print("expected:", matrix.to_dense().sum().item())

  - op: relu.backward
    reason: The gradient of a sparse relu pairs stored values by their order, as if the output gradient had
      the data's pattern.
    kinds: [value, pattern, structure, memory, exception]
    when: out_grad.stype != 'dense'
    counterexample:
      op: relu
      attrs: {}
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 2], data: [1.0], indices: [0], index_dtype: int64, indptr: [0,
            1]}
      out_grads:
        - {stype: csr, dtype: float32, shape: [1, 2], data: [5.0], indices: [1], index_dtype: int64, indptr: [0,
            1]}
      wrt: [0]
    snippet: |
      import torch
      x = torch.tensor([[1.0, 0.0]]).to_sparse_csr().requires_grad_()
      (gradient,) = torch.autograd.grad(x.relu(), x, torch.tensor([[0.0, 5.0]]).to_sparse_csr())
      print("got:", gradient.to_dense().tolist())
      print("expected:", [[0.0, 0.0]])

  - op: sign
    reason: The sign of NaN is 0.
    kinds: [value]
    when: data.has_nan
    counterexample:
      op: sign
      attrs: {}
      inputs:
        - {stype: default, dtype: float32, shape: [1], data: [nan]}
    snippet: |
      import torch
      print("got:", torch.tensor(float("nan")).sign().item())
      print("expected:", float("nan"))

  - op: norm.backward
    reason: The sign of NaN is 0.
    kinds: [value]
    when: ord == 1 and data.has_nan
    counterexample:
      op: norm
      attrs: {ord: 1}
      inputs:
        - {stype: default, dtype: float32, shape: [1], data: [nan]}
      out_grads:
        - {stype: default, dtype: float32, shape: [1], data: [1.0]}
      wrt: [0]

  - op: mae_regression_output.backward
    reason: The sign of NaN is 0.
    kinds: [value]
    when: output.has_nan or label.has_nan or not (output.finite or label.finite)
    counterexample:
      op: mae_regression_output
      attrs: {}
      inputs:
        - {stype: default, dtype: float32, shape: [1, 1], data: [nan]}
        - {stype: default, dtype: float32, shape: [1, 1], data: [1.0]}
      out_grads:
        - {stype: default, dtype: float32, shape: [1, 1], data: [1.0]}
      wrt: [0]

  - op: sinh
    also: [cosh, sinh.backward, cosh.backward]
    reason: The vectorized sinh and cosh overflow as soon as exp does, though their results are half as large.
    kinds: [value]
    dtypes: [float32, bfloat16]
    when: max(data.max, -data.min) > 88.7
    counterexample:
      op: sinh
      attrs: {}
      inputs:
        - {stype: default, dtype: float32, shape: [32], data: [89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0,
            89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0,
            89.0, 89.0, 89.0, 89.0, 89.0, 89.0]}
    snippet: |
      import torch
      print("got:", torch.sinh(torch.full((32,), 89.0))[0].item())
      print("expected:", torch.sinh(torch.tensor(89.0, dtype=torch.float64)).float().item())

  - op: sinh
    also: [cosh, sinh.backward, cosh.backward]
    reason: The vectorized sinh and cosh overflow as soon as exp does, though their results are half as large.
    kinds: [value]
    dtypes: [float64]
    when: max(data.max, -data.min) > 709.7
    counterexample:
      op: sinh
      attrs: {}
      inputs:
        - {stype: default, dtype: float64, shape: [32], data: [710.0, 710.0, 710.0, 710.0, 710.0, 710.0, 710.0,
            710.0, 710.0, 710.0, 710.0, 710.0, 710.0, 710.0, 710.0, 710.0, 710.0, 710.0, 710.0, 710.0, 710.0,
            710.0, 710.0, 710.0, 710.0, 710.0, 710.0, 710.0, 710.0, 710.0, 710.0, 710.0]}

  - op: expm1.backward
    reason: The gradient of expm1 is computed as its result plus 1, which cancels for negative data.
    kinds: [value]
    when: data.min < -1
    counterexample:
      op: expm1
      attrs: {}
      inputs:
        - {stype: default, dtype: float32, shape: [1], data: [-20.0]}
      out_grads:
        - {stype: default, dtype: float32, shape: [1], data: [1.0]}
      wrt: [0]
    snippet: |
      import torch
      x = torch.tensor(-20.0, requires_grad=True)
      torch.expm1(x).backward()
      print("got:", x.grad.item())
      print("expected:", torch.exp(x).item())

  - op: sum
    reason: The sum of a CSR tensor of integers is int64, whatever `dtype` asks for.
    kinds: [storage]
    storage: [csr]
    dtypes: [int32, int8, uint8]
    counterexample:
      op: sum
      attrs: {axis: 1}
      inputs:
        - {stype: csr, dtype: int32, shape: [1, 2], data: [1, 2], indices: [0, 1], index_dtype: int64, indptr: [
            0, 2]}
    snippet: |
      import torch
      matrix = torch.ones(1, 2, dtype=torch.int32).to_sparse_csr()
      print("got:", matrix.sum(1, keepdim=True, dtype=torch.int32).dtype)
      print("expected:", torch.int32)

  - op: norm
    reason: The L2 norm overflows with the sum of the squares, though the type can hold its root.
    kinds: [value]
    dtypes: [float32, bfloat16]
    when: ord == 2 and max(data.max, -data.min) * max(data.max, -data.min) * data.stored > 3.3e38
    counterexample:
      op: norm
      attrs: {}
      inputs:
        - {stype: default, dtype: float32, shape: [2], data: [3.0e+19, 4.0e+19]}
    snippet: |
      import torch
      print("got:", torch.linalg.vector_norm(torch.tensor([3e19, 4e19])).item())
      print("expected:", 5e19)

  - op: norm
    reason: The L2 norm overflows with the sum of the squares, though the type can hold its root.
    kinds: [value]
    dtypes: [float64]
    when: ord == 2 and max(data.max, -data.min) * max(data.max, -data.min) * data.stored > 1.7e308
    counterexample:
      op: norm
      attrs: {}
      inputs:
        - {stype: default, dtype: float64, shape: [2], data: [3.0e+154, 4.0e+154]}

  - op: elemwise_div
    also: [broadcast_div]
    reason: Dividing the least integer by -1 ends the process with SIGFPE.
    kinds: [crash]
    dtypes: [int32, int64]
    when: lhs.min in (-2147483648, -9223372036854775808) and rhs.min <= -1 <= rhs.max
    counterexample:
      op: elemwise_div
      attrs: {}
      inputs:
        - {stype: default, dtype: int32, shape: [1], data: [-2147483648]}
        - {stype: default, dtype: int32, shape: [1], data: [-1]}
    snippet: |
      import torch
      print("expected:", -(2**31), flush=True)
      least = torch.tensor([-(2**31)], dtype=torch.int32)
      print("got:", torch.div(least, -1, rounding_mode="trunc").item())

  - op: div_scalar
    reason: Dividing the least integer by -1 ends the process with SIGFPE.
    kinds: [crash]
    dtypes: [int32, int64]
    when: data.min in (-2147483648, -9223372036854775808) and scalar == -1
    counterexample:
      op: div_scalar
      attrs: {scalar: -1}
      inputs:
        - {stype: default, dtype: int32, shape: [1], data: [-2147483648]}

  - op: elemwise_add
    also: [grad_add]
    reason: The sum of two CSR tensors into the second cuts it down to the first one's count of values before
      reading it, and may crash.
    kinds: [value, pattern, structure]
    storage: [csr, csr]
    when: '''rhs'' in over and lhs.stored < rhs.stored'
    counterexample:
      op: elemwise_add
      attrs: {}
      inputs:
        - {stype: csr, dtype: float32, shape: [1, 2], data: [], indices: [], index_dtype: int64, indptr: [0, 0]}
        - {stype: csr, dtype: float32, shape: [1, 2], data: [1.0, 1.0], indices: [0, 1], index_dtype: int64, indptr: [
            0, 2]}
      requests: {output: {req: inplace, over: rhs}}
    snippet: |
      import torch
      lhs, rhs = torch.zeros(1, 2).to_sparse_csr(), torch.ones(1, 2).to_sparse_csr()
      print("got:", torch.add(lhs, rhs, out=rhs).to_dense().tolist())
      print("expected:", [[1.0, 1.0]])

  - op: dot
    also: [dot.backward, fully_connected.backward]
    reason: The product of a BSR or a transposed CSR matrix with a dense one cuts the dense one's row stride to
      32 bits.
    kinds: [value, memory, crash]
    when: distant and ('csr' in storage or 'bsr' in storage)
    counterexample:
      op: dot
      attrs: {transpose_a: true, forward_stype: dense}
      inputs:
        - {stype: csr, dtype: float32, shape: [2, 1], data: [1.0], indices: [0], index_dtype: int64, indptr: [0, 0, 1]}
        - {stype: default, dtype: float32, shape: [2, 1], data: [2.0, 3.0]}
      layouts: {rhs: distant}
    snippet: |
      import mmap
      import torch
      untouched = mmap.mmap(-1, 2**34 + 4, mmap.MAP_PRIVATE | 0x4000)  # MAP_NORESERVE
      view = torch.frombuffer(untouched, dtype=torch.float32).as_strided((2, 1), (2**32, 1))
      view.copy_(torch.tensor([[2.0], [3.0]]))
      matrix = torch.tensor([[0.0], [1.0]]).to_sparse_csr()
      print("got:", (matrix.t() @ view).item())
      print("expected:", (matrix.t() @ view.contiguous()).item())

  - op: embedding.backward
    also: [take.backward]
    reason: The gradient of a lookup is summed in its 16-bit type, so an id that occurs often stops counting.
    kinds: [value]
    dtypes: [float16, bfloat16]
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
      import torch
      weight = torch.zeros(1, 1, dtype=torch.float16, requires_grad=True)
      torch.nn.functional.embedding(torch.zeros(4096, dtype=torch.int64), weight).sum().backward()
      print("got:", weight.grad.item())
      print("expected:", 4096.0)

  - op: sgd_update
    reason: The fused SGD step on the CPU leaves 16-bit weights unchanged, but for the last few of a tensor.
    kinds: [value]
    storage: [dense, dense]
    dtypes: [float16, bfloat16]
    when: weight.size >= 16
    counterexample:
      op: sgd_update
      attrs: {lr: 0.5}
      inputs:
        - {stype: default, dtype: float16, shape: [32], data: &ones [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
            1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]}
        - {stype: default, dtype: float16, shape: [32], data: *ones}
    snippet: |
      import torch
      weight = torch.nn.Parameter(torch.ones(64, dtype=torch.bfloat16))
      weight.grad = torch.ones_like(weight)
      torch.optim.SGD([weight], lr=0.5, fused=True).step()
      print("got:", weight[:4].tolist())
      print("expected:", [0.5] * 4)

  # Found through ONNX's operators.
  - op: onnx:Sinh
    also: ['onnx:Cosh']
    reason: The vectorized sinh and cosh overflow as soon as exp does, though their results are half as large.
    kinds: [value]
    dtypes: [float32, float64, bfloat16]
    when: max(input.max, -input.min) > (709.7 if dtype == 'float64' else 88.7)
    counterexample:
      op: onnx:Sinh
      attrs: {}
      inputs:
      - stype: default
        dtype: float32
        shape: [32]
        data: [89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0,
          89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0, 89.0]

  - op: onnx:Attention
    reason: On a sequence shorter than one vector of the CPU, a query with a NaN gives zeros, as if its row were
      masked.
    kinds: [value]
    when: not all(one.finite for one in inputs)
    counterexample:
      op: onnx:Attention
      attrs: {}
      inputs:
      - stype: default
        dtype: float32
        shape: [1, 1, 1, 1]
        data: [nan]
      - stype: default
        dtype: float32
        shape: [1, 1, 1, 1]
        data: [2.0]
      - stype: default
        dtype: float32
        shape: [1, 1, 1, 1]
        data: [3.0]
      - null
      - null
      - null
      - null

  - op: onnx:AveragePool
    reason: avg_pool3d refuses a window that fits its input only with the padding. avg_pool2d and max_pool3d take
      it.
    kinds: [exception]
    when: X.ndim == 5 and any(X.shape[2 + at] < kernel_shape[at] for at in range(3))
    counterexample:
      op: onnx:AveragePool
      attrs:
        kernel_shape: [2, 1, 1]
        pads: [1, 0, 0, 1, 0, 0]
      inputs:
      - stype: default
        dtype: float32
        shape: [1, 1, 1, 1, 1]
        data: [1.0]
    snippet: |
      import torch
      from torch.nn.functional import avg_pool2d, avg_pool3d
      x = torch.ones(1, 1, 1, 1)
      print("expected:", avg_pool2d(x, (2, 1), 1, (1, 0)).flatten().tolist(), flush=True)
      print("got:", avg_pool3d(x[None], (2, 1, 1), 1, (1, 0, 0)).flatten().tolist())

  - op: onnx:Mod
    reason: The vectorized remainder and fmod give NaN where the quotient would overflow.
    kinds: [value]
    dtypes: [float32, float64, bfloat16]
    when: not A.finite or B.has_subnormal or max(A.max, -A.min) > 1e18
    counterexample:
      op: onnx:Mod
      attrs: {}
      inputs:
      - stype: default
        dtype: float32
        shape: [32]
        data: [-3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38,
          -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38,
          -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38, -3.0e+38]
      - stype: default
        dtype: float32
        shape: [1]
        data: [0.5]
    snippet: |
      import torch
      x = torch.full((32,), 3e38)
      print("got:", torch.fmod(x, torch.tensor([0.5]))[0].item())
      print("expected:", torch.fmod(x[:1], torch.tensor([0.5]))[0].item())

  - op: onnx:SpaceToDepth
    reason: pixel_unshuffle returns a tensor without elements in its old shape.
    kinds: [storage]
    when: input.size == 0
    counterexample:
      op: onnx:SpaceToDepth
      attrs: {blocksize: 3, mode: CRD}
      inputs:
      - stype: default
        dtype: float32
        shape: [0, 1, 3, 3]
        data: []
    snippet: |
      import torch
      print("got:", tuple(torch.pixel_unshuffle(torch.ones(0, 1, 3, 3), 3).shape))
      print("expected:", (0, 9, 1, 1))
