extends: _convolution
opset: 10
attributes:
  kernel_shape: {among: "[None, w.shape[2:]]"}
  strides: {among: "stride_choices(x.shape[2:])"}
  dilations: {among: "dilation_choices(x.shape[2:], w.shape[2:], auto_pad)"}
  pads: {among: "pad_choices(x.shape[2:], w.shape[2:], dilations, auto_pad)"}
requires:
  - {holds: group > 0, error: group must be positive}
  - {holds: "kernel_shape in (None, w.shape[2:])", error: kernel_shape must be that of the weights}
flops: 2 * y.size * prod(w.shape[1:])
