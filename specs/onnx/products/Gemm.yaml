opset: 29
summary: "`alpha · A · B + beta · C`, where `A` and `B` may be transposed."
description: >-
  `A` may have any rank from 1 on. With a `beta` of 0, `C` is not read. A 16-bit kernel may round the product before it adds.
reference: opconform_reference.onnx.products:gemm
dtypes: {T: [floats, int32, int64, uint32, uint64]}
inputs: {A: {}, B: {}, C: {optional: true}}
attributes:
  alpha: {type: float, default: 1, draw: [1, 2, -3, 0.35]}
  beta: {type: float, default: 1, draw: [1, 3, -2, 0.35, 0]}
  transA: {type: bool, default: false}
  transB: {type: bool, default: false}
outputs: {Y: {}}
shapes:
  - {A: "m k", B: "k n", C: n, Y: "m n", when: not transA and not transB}
  - {A: "m k", B: "n k", C: n, Y: "m n", when: not transA and transB}
  - {A: "k m", B: "k n", C: "m n", Y: "m n", when: transA and not transB}
  - {A: "k m", B: "n k", C: "m 1", Y: "m n", when: transA and transB}
  - {A: "m k", B: "k n", C: "m n", Y: "m n", when: not transA and not transB}
  - {A: "m k", B: "k n", C: "m 1", Y: "m n", when: not transA and not transB}
  - {A: "m k", B: "n k", C: "", Y: "m n", when: not transA and transB}
  - {A: "k m", B: "k n", C: "1 n", Y: "m n", when: transA and not transB}
  - {A: "b m k", B: "n k", C: n, Y: "b m n", when: not transA and transB}
  - {A: "b k m", B: "k n", C: "b 1 n", Y: "b m n", when: transA and not transB}
  - {A: k, B: "n k", C: n, Y: n, when: transB}
  - {A: "*s k", B: "k n", C: "*t", Y: "*s n", when: not (transA and s) and not transB, drawn: false}
  - {A: "*s k", B: "n k", C: "*t", Y: "*s n", when: not (transA and s) and transB, drawn: false}
  - {A: "*s k m", B: "k n", C: "*t", Y: "*s m n", when: transA and not transB, drawn: false}
  - {A: "*s k m", B: "n k", C: "*t", Y: "*s m n", when: transA and transB, drawn: false}
helpers: {rows: opconform_reference.onnx.products:rows_of_product}
requires:
  - holds: C is None or broadcast(C.shape, rows(A.shape, transA) + (n,)) == rows(A.shape, transA) + (n,)
    error: C must broadcast to the shape of the result
  - holds: fits(alpha, dtype) and fits(beta, dtype)
    error: the standard does not say how integers round, so their type must hold alpha and beta
accuracy: {non_finite: defined}
flops: 2 * Y.size * k
examples:
  - inputs: {A: [[1, 2]], B: [[1, 10], [0, 1]], C: [1, 2]}
    attributes: {alpha: 2, beta: 0.5, transB: true}
    outputs: {Y: [[42.5, 5]]}
workloads:
  classifier:
    inputs: {A: {shape: [64, 2048]}, B: {shape: [1000, 2048]}, C: {shape: [1000]}}
    attributes: {transB: true}
