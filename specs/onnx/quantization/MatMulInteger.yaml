opset: 10
summary: The matrix product of bytes less their zero points, in int32.
description: A zero point is one number, or one for each row of `A` or each column of `B`.
reference: opconform_reference.onnx.quantization:matmul_integer
dtypes: {T: [int8, uint8], T2: [int8, uint8]}
inputs:
  A: {}
  B: {dtype: T2}
  a_zero_point: {optional: true}
  b_zero_point: {dtype: T2, optional: true}
outputs: {Y: {dtype: int32}}
helpers: {parameters_fit: opconform_reference.onnx.quantization:parameters_fit}
shapes:
  - &usual {A: "m k", B: "k n", a_zero_point: "", b_zero_point: "", Y: "m n"}
  - {<<: *usual, b_zero_point: n}
  - {<<: *usual, a_zero_point: m, b_zero_point: "1"}
  - {<<: *usual, a_zero_point: "m 1", b_zero_point: "1 n"}
  - {<<: *usual, A: "b m k", b_zero_point: n, Y: "b m n"}
  - {A: "b m k", B: "b k n", a_zero_point: "", b_zero_point: "b 1 n", Y: "b m n"}
  - {A: "b m k", B: "b k n", a_zero_point: "b m 1", b_zero_point: "", Y: "b m n"}
  - {<<: *usual, A: "a 1 m k", B: "b k n", Y: "a b m n"}
  - {<<: *usual, A: k, B: "*s k n", Y: "*s n"}
  - {<<: *usual, A: "*s m k", B: k, Y: "*s m"}
  - {<<: *usual, A: k, B: k, Y: ""}
  - A: "*s m k"
    B: "*t k n"
    a_zero_point: "*u"
    b_zero_point: "*v"
    Y: "*broadcast(s, t) m n"
    when: parameters_fit(u, s + (m, 1)) and parameters_fit(v, t + (1, n))
    drawn: false
flops: 2 * Y.size * k
examples:
  - dtype: uint8
    inputs: {A: [[3, 255]], B: [[1], [100]], a_zero_point: 5}
    outputs: {Y: [[24998]]}
workloads:
  bert-base:
    dtype: uint8
    inputs: {A: {shape: [128, 768]}, B: {shape: [768, 768], dtype: int8}, a_zero_point: {shape: []}}
