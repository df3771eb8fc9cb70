extends: _convolution
opset: 22
summary: The adjoint of Conv in its input. The pads are cut off the result.
description: >-
  Where `output_shape` or `auto_pad` asks for more than the windows reach, zeros are added. If the standard's
  formula puts some at the start, only the shape is judged.
  A 16-bit kernel may round the sum before it adds the bias.
reference: opconform_reference.onnx.convolution:conv_transpose
inputs:
  X: {doc: "(batch, channels, *spatial)"}
  W: {doc: "(channels, output channels / group, *kernel)"}
  B: {optional: true}
helpers:
  cut_choices: opconform_reference.onnx.window_choices:cuts
  extra_choices: opconform_reference.onnx.window_choices:output_paddings
  shape_choices: opconform_reference.onnx.window_choices:output_shapes
  output_lengths: opconform_reference.onnx.convolution:transposed_lengths
attributes:
  dilations: {among: "dilation_choices((5,) * (X.ndim - 2), W.shape[2:], auto_pad)"}
  pads: {among: "cut_choices(X.shape[2:], W.shape[2:], auto_pad)"}
  output_padding: {type: ints, default: ~, among: "extra_choices(strides)"}
  output_shape: {type: ints, default: ~, among: "shape_choices(X.shape[2:], W.shape[2:], strides, dilations, auto_pad)"}
outputs: {Y: {}}
shapes:
  - &usual
    X: "n (group*c) height width"
    W: "(group*c) m kh kw"
    B: (group*m)
    Y: >-
      n (group*m)
      *output_lengths(X.shape[2:], W.shape[2:], strides, dilations, pads, auto_pad, output_padding, output_shape)
    when: group < 4
  - {<<: *usual, X: "n (group*1) height width", W: "(group*1) m kh kw", when: group > 1}  # Depthwise
  - {<<: *usual, X: "n (group*c) width", W: "(group*c) m kw"}
  - {<<: *usual, X: "n (group*c) depth height width", W: "(group*c) m kd kh kw"}
  - {<<: *usual, X: "n (group*c) *s width", W: "(group*c) m *k kw", when: group > 0, drawn: false}
accuracy: {open: opconform_reference.onnx.convolution:unplaced_zeros, non_finite: defined}
flops: 2 * X.size * prod(W.shape[1:])
examples:
  - inputs: {X: [[[1, 2]]], W: [[[1, 10, 100]]]}
    attributes: {strides: [2], pads: [1, 0], output_padding: [1]}
    outputs: {Y: [[[10, 102, 20, 200, 0]]]}
workloads:
  unet:
    inputs: {X: {shape: [1, 128, 32, 32]}, W: {shape: [128, 64, 2, 2]}, B: {shape: [64]}}
    attributes: {strides: [2, 2]}
