opset: 21
summary: The matrix product of two quantized tensors, quantized again.
description: >-
  Scales and zero points are one number, or one for each row of `a` or each column of `b`. The scales may be combined in
  their own type. A result that rounding could take across a tie may become either neighbour. The codes are bytes, and not 8-bit floats.
reference: opconform_reference.onnx.quantization:qlinear_matmul
dtypes: {T: [float32, float16, bfloat16], T1: [uint8, int8], T2: [uint8, int8], T3: [uint8, int8]}
inputs:
  a: {dtype: T1}
  a_scale: {}
  a_zero_point: {dtype: T1}
  b: {dtype: T2}
  b_scale: {}
  b_zero_point: {dtype: T2}
  y_scale: {}
  y_zero_point: {dtype: T3}
outputs: {y: {dtype: T3}}
helpers: {parameters_fit: opconform_reference.onnx.quantization:parameters_fit}
shapes:
  - &usual {a: "m k", a_scale: "", a_zero_point: "", b: "k n", b_scale: "", b_zero_point: "", y_scale: "", y_zero_point: "", y: "m n"}
  - {<<: *usual, b_scale: n, b_zero_point: n}
  - {<<: *usual, a_scale: m, a_zero_point: m}
  - {<<: *usual, a: "i m k", y: "i m n"}
  - {<<: *usual, a: "i m k", b: "i k n", b_scale: "i 1 n", b_zero_point: "i 1 n", y: "i m n"}
  - {<<: *usual, a: "i 1 m k", b: "j k n", y: "i j m n"}
  - {<<: *usual, a: k, b: "*s k n", y: "*s n"}
  - {<<: *usual, a: "*s m k", b: k, y: "*s m"}
  - {<<: *usual, a: k, b: k, y: ""}
  - a: "*s m k"
    a_scale: "*u"
    a_zero_point: "*u"
    b: "*t k n"
    b_scale: "*v"
    b_zero_point: "*v"
    y_scale: "*z"
    y_zero_point: "*z"
    y: "*broadcast(s, t) m n"
    when: parameters_fit(u, s + (m, 1)) and parameters_fit(v, t + (1, n)) and z in ((), (1,))
    drawn: false
valid_inputs: opconform_reference.onnx.quantization_inputs:valid_for_matmul
assumes:
  - The scales are positive and normal, and `y_scale` suits the result, as calibration makes it.
flops: 2 * y.size * k
examples:
  - inputs: {a: [[3, 9]], a_scale: 0.5, a_zero_point: 1, b: [[4], [1]], b_scale: 1, b_zero_point: 0, y_scale: 3, y_zero_point: 10}
    outputs: {y: [[13]]}
workloads:
  bert-base:
    inputs:
      a: {shape: [128, 768], dtype: uint8}
      a_scale: {shape: []}
      a_zero_point: {shape: [], dtype: uint8}
      b: {shape: [768, 768], dtype: int8}
      b_scale: {shape: []}
      b_zero_point: {shape: [], dtype: int8}
      y_scale: {shape: []}
      y_zero_point: {shape: [], dtype: uint8}
