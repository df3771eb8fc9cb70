extends: _window
attributes:
  group: {type: int, default: 1, among: "[1, 1, 1, 2, 3, 19]"}
  kernel_shape: {type: ints, default: ~, among: "[None, W.shape[2:]]"}
  strides: {type: ints, default: ~, among: "stride_choices(X.shape[2:])"}
  dilations: {type: ints, default: ~, among: "dilation_choices(X.shape[2:], W.shape[2:], auto_pad)"}
  pads: {type: ints, default: ~, among: "pad_choices(X.shape[2:], W.shape[2:], dilations, auto_pad)"}
lengths: {n: [0, 9], kd: [1, 3], kh: [1, 4], kw: [1, 5], depth: [1, 6], height: [1, ~], width: [1, ~], c: [1, ~], m: [1, ~]}
requires:
  - {holds: group > 0, error: group must be positive}
  - {holds: "kernel_shape in (None, W.shape[2:])", error: kernel_shape must be that of the weights}
