extends: _quantized_convolution
summary: Conv of bytes less their zero points, in int32.
description: The padding is the zero point. The weights have one zero point, or one for each output channel.
reference: opconform_reference.onnx.quantization:conv_integer
dtypes: {T: [int8, uint8], T2: [int8, uint8]}
inputs:
  x: {}
  w: {dtype: T2}
  x_zero_point: {optional: true}
  w_zero_point: {dtype: T2, optional: true}
outputs: {y: {dtype: int32}}
shapes:
  - &usual
    x: "n (group*c) height width"
    w: "(group*m) c kh kw"
    x_zero_point: ""
    w_zero_point: ""
    y: "n (group*m) *output_lengths(x.shape[2:], w.shape[2:], strides, dilations, pads, auto_pad)"
    when: group < 4
  - {<<: *usual, x: "n (group*1) height width", w: "(group*m) 1 kh kw", when: group > 1}  # Depthwise
  - {<<: *usual, w_zero_point: (group*m)}
  - {<<: *usual, x: "n (group*c) width", w: "(group*m) c kw"}
  - {<<: *usual, x: "n (group*c) depth height width", w: "(group*m) c kd kh kw"}
  - <<: *usual
    x: "n (group*c) *s width"
    w: "(group*m) c *k kw"
    x_zero_point: "*u"
    w_zero_point: "*v"
    when: u in ((), (1,)) and v in ((), (1,), (group * m,))
    drawn: false
examples:
  - dtype: uint8
    inputs: {x: [[[3, 255]]], w: [[[1, 100]]], x_zero_point: 5}
    attributes: {pads: [1, 0]}
    outputs: {y: [[[-200, 24998]]]}
workloads:
  resnet-50:
    dtype: uint8
    inputs: {x: {shape: [1, 64, 56, 56]}, w: {shape: [64, 64, 3, 3], dtype: uint8}, x_zero_point: {shape: []}}
    attributes: {pads: [1, 1, 1, 1]}
