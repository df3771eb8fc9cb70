extends: _granularity
summary: "`x / y_scale`, rounded to even, plus the zero point, saturated to the result's type."
description: >-
  The scale is one number, one for each index of `axis`, or one for each block along it. The division may be done in
  `precision` or in float32. A quotient that rounding could take across a tie may become either neighbour, but no rounding
  happens if the scale is a power of two. The integer that a NaN becomes is not judged.
reference: opconform_reference.onnx.quantization:quantize_linear
dtypes:
  T: [float32, float16, bfloat16]
  T1: [float32, float16, bfloat16, int32]
  T3: &codes [uint8, int8, int16, uint16, float8_e4m3fn, float8_e5m2]
usual_dtypes: {T1: [T]}
inputs:
  x: {dtype: T1}
  y_scale: {}
  y_zero_point: {dtype: T3, optional: true}
attributes:
  output_dtype:
    type: dtype
    choices: *codes
    default: ~
    among: >-
      [None, None, y_zero_point.dtype] if y_zero_point
      else [None, 'int8', 'int16', 'uint16', 'float8_e4m3fn', 'float8_e5m2']
  precision: {type: dtype, choices: [float32, float16, bfloat16], default: ~, among: "[None, None, 'float32']"}
  saturate: {type: bool, default: true, doc: Whether an 8-bit float saturates. Integers always do.}
outputs:
  y: {dtype: "output_dtype or (y_zero_point.dtype if y_zero_point else 'uint8')"}
shapes:
  - {x: "*outer n *inner", y_scale: "", y_zero_point: "", y: "*x.shape", when: block_size == 0}
  - &along
    x: "*outer n *inner"
    y_scale: n
    y_zero_point: n
    y: "*x.shape"
    when: block_size == 0 and axis in (len(outer), -1 - len(inner))
  - <<: *along
    y_scale: &blocks "*outer (-(-n//max(block_size,1))) *inner"
    y_zero_point: *blocks
    when: block_size > 0 and axis in (len(outer), -1 - len(inner))
  - {x: "*s", y_scale: "*a", y_zero_point: "*b", y: "*s", when: "a in ((), (1,)) and b in ((), (1,))", drawn: false}
requires:
  - holds: y_zero_point is None or output_dtype in (None, y_zero_point.dtype)
    error: output_dtype must be the type of y_zero_point
valid_inputs: opconform_reference.onnx.quantization_inputs:valid_for_one_tensor
assumes:
  - The scale is positive and normal, and the zero point of an 8-bit float is 0.
examples:
  - inputs: {x: [-9, 1, 3, 1000], y_scale: 2}
    outputs: {y: [0, 0, 2, 255]}
workloads:
  activations: {inputs: {x: {shape: [8, 64, 56, 56]}, y_scale: {shape: []}, y_zero_point: {shape: [], dtype: uint8}}}
