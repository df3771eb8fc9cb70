extends: _window
inputs: {X: {doc: "(batch, channels, *spatial)"}}
helpers: {kernel_choices: opconform_reference.onnx.window_choices:kernels}
attributes:
  ceil_mode: {type: bool, default: false}
  kernel_shape: {type: ints, among: "kernel_choices(X.shape[2:], auto_pad)"}
  strides: {type: ints, default: ~, among: "stride_choices(X.shape[2:])"}
  dilations: {type: ints, default: ~, among: "dilation_choices(X.shape[2:], kernel_shape, auto_pad)"}
  pads: {type: ints, default: ~, among: "pad_choices(X.shape[2:], kernel_shape, dilations, auto_pad)"}
outputs: {Y: {}}
shapes:
  - &usual
    X: "n c height width"
    Y: "n c *output_lengths(X.shape[2:], kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)"
  - {<<: *usual, X: "n c width"}
  - {<<: *usual, X: "n c depth height width"}
  - {<<: *usual, X: "n c *s width", drawn: false}
lengths: {depth: [1, 6], height: [1, ~], width: [1, ~], c: [1, ~]}
requires:
  - {holds: "prod(X.shape[2:]) > 0", error: a spatial axis cannot be empty}
workloads:
  resnet-50:
    inputs: {X: {shape: [4, 64, 112, 112]}}
    attributes: {kernel_shape: [3, 3], strides: [2, 2], pads: [1, 1, 1, 1]}
