extends: _granularity
summary: "`(x − x_zero_point) · x_scale`."
description: >-
  The scale is one number, one for each index of `axis`, or one for each block along it. Both factors may be rounded to the
  result's type.
reference: opconform_reference.onnx.quantization:dequantize_linear
dtypes:
  T: &reals [float32, float16, bfloat16]
  T1: [uint8, int8, int16, uint16, int32, float8_e4m3fn, float8_e5m2]
inputs:
  x: {dtype: T1}
  x_scale: {}
  x_zero_point: {dtype: T1, optional: true}
attributes:
  output_dtype: {type: dtype, choices: *reals, default: ~, among: "[None, None, 'float32', 'float16', 'bfloat16']"}
outputs:
  y: {dtype: output_dtype}
shapes:
  - {x: "*outer n *inner", x_scale: "", x_zero_point: "", y: "*x.shape", when: block_size == 0}
  - &along
    x: "*outer n *inner"
    x_scale: n
    x_zero_point: n
    y: "*x.shape"
    when: block_size == 0 and axis in (len(outer), -1 - len(inner))
  - <<: *along
    x_scale: &blocks "*outer (-(-n//max(block_size,1))) *inner"
    x_zero_point: *blocks
    when: block_size > 0 and axis in (len(outer), -1 - len(inner))
  - {x: "*s", x_scale: "*a", x_zero_point: "*b", y: "*s", when: "a in ((), (1,)) and b in ((), (1,))", drawn: false}
valid_inputs: opconform_reference.onnx.quantization_inputs:valid_for_one_tensor
assumes:
  - The scale is positive and normal, and the zero point of int32 or of an 8-bit float is 0.
examples:
  - inputs: {x: [0, 3, 255], x_scale: 0.5, x_zero_point: 3}
    outputs: {y: [-1.5, 0, 126]}
workloads:
  weights:
    inputs: {x: {shape: [2048, 2048], dtype: int8}, x_scale: {shape: [2048, 64]}}
    attributes: {block_size: 32}
