extends: _quantized_convolution
summary: Conv of two quantized tensors, plus an int32 bias, quantized again.
description: >-
  The weights have one scale and zero point, or one for each output channel. A result that rounding could take across
  a tie may become either neighbour.
reference: opconform_reference.onnx.quantization:qlinear_conv
dtypes: {T: float32, T1: [uint8, int8], T2: [uint8, int8], T3: [uint8, int8]}
inputs:
  x: {dtype: T1}
  x_scale: {}
  x_zero_point: {dtype: T1}
  w: {dtype: T2}
  w_scale: {}
  w_zero_point: {dtype: T2}
  y_scale: {}
  y_zero_point: {dtype: T3}
  B: {dtype: int32, optional: true}
outputs: {y: {dtype: T3}}
shapes:
  - &usual
    x: "n (group*c) height width"
    x_scale: ""
    x_zero_point: ""
    w: "(group*m) c kh kw"
    w_scale: ""
    w_zero_point: ""
    y_scale: ""
    y_zero_point: ""
    B: (group*m)
    y: "n (group*m) *output_lengths(x.shape[2:], w.shape[2:], strides, dilations, pads, auto_pad)"
    when: group < 4
  - {<<: *usual, x: "n (group*1) height width", w: "(group*m) 1 kh kw", when: group > 1}  # Depthwise
  - {<<: *usual, w_scale: (group*m), w_zero_point: (group*m)}
  - {<<: *usual, x: "n (group*c) width", w: "(group*m) c kw"}
  - {<<: *usual, x: "n (group*c) depth height width", w: "(group*m) c kd kh kw"}
  - <<: *usual
    x: "n (group*c) *s width"
    x_scale: "*u"
    x_zero_point: "*u"
    w: "(group*m) c *k kw"
    w_scale: "*v"
    w_zero_point: "*t"
    y_scale: "*z"
    y_zero_point: "*z"
    when: u in ((), (1,)) and z in ((), (1,)) and all(one in ((), (1,), (group * m,)) for one in (v, t))
    drawn: false
valid_inputs: opconform_reference.onnx.quantization_inputs:valid_for_conv
assumes:
  - The scales are positive and normal, and `y_scale` suits the result, as calibration makes it.
  - The bias does not take a sum beyond int32.
examples:
  - inputs:
      {x: [[[3, 9]]], x_scale: 0.5, x_zero_point: 1, w: [[[4, 1]]], w_scale: 1, w_zero_point: 0, y_scale: 3, y_zero_point: 10, B: [8]}
    outputs: {y: [[[14]]]}
workloads:
  resnet-50:
    inputs:
      x: {shape: [1, 64, 56, 56], dtype: uint8}
      x_scale: {shape: []}
      x_zero_point: {shape: [], dtype: uint8}
      w: {shape: [64, 64, 3, 3], dtype: int8}
      w_scale: {shape: []}
      w_zero_point: {shape: [], dtype: int8}
      y_scale: {shape: []}
      y_zero_point: {shape: [], dtype: uint8}
    attributes: {pads: [1, 1, 1, 1]}
