extends: _convolution
opset: 22
summary: Convolution over any number of spatial axes, with weights that are not flipped.
description: A 16-bit kernel may round the sum before it adds the bias.
reference: opconform_reference.onnx.convolution:conv
inputs:
  X: {doc: "(batch, channels, *spatial)"}
  W: {doc: "(output channels, channels / group, *kernel)"}
  B: {optional: true}
outputs: {Y: {}}
shapes:
  - &usual
    X: "n (group*c) height width"
    W: "(group*m) c kh kw"
    B: (group*m)
    Y: "n (group*m) *output_lengths(X.shape[2:], W.shape[2:], strides, dilations, pads, auto_pad)"
    when: group < 4
  - {<<: *usual, X: "n (group*1) height width", W: "(group*m) 1 kh kw", when: group > 1}  # Depthwise
  - {<<: *usual, X: "n (group*c) width", W: "(group*m) c kw"}
  - {<<: *usual, X: "n (group*c) depth height width", W: "(group*m) c kd kh kw"}
  - {<<: *usual, X: "n (group*c) *s width", W: "(group*m) c *k kw", when: group > 0, drawn: false}
accuracy: {non_finite: defined}
flops: 2 * Y.size * prod(W.shape[1:])
examples:
  - inputs: {X: [[[1, 2, 3, 4]]], W: [[[1, 10]]], B: [0.5]}
    attributes: {pads: [1, 0], strides: [2]}
    outputs: {Y: [[[10.5, 32.5]]]}
workloads:
  resnet-50:
    inputs: {X: {shape: [1, 64, 56, 56]}, W: {shape: [64, 64, 3, 3]}, B: {shape: [64]}}
    attributes: {pads: [1, 1, 1, 1]}
  depthwise:
    inputs: {X: {shape: [1, 144, 56, 56]}, W: {shape: [144, 1, 3, 3]}}
    attributes: {pads: [1, 1, 1, 1], group: 144}
  resnet-stem:
    tags: [model]
    inputs: {X: {shape: [1, 3, 224, 224]}, W: {shape: [64, 3, 7, 7]}}
    attributes: {strides: [2, 2], pads: [3, 3, 3, 3]}
  resnet-bottleneck:
    tags: [model]
    inputs: {X: {shape: [1, 1024, 14, 14]}, W: {shape: [256, 1024, 1, 1]}}
  vit-patches:
    tags: [model]
    inputs: {X: {shape: [1, 3, 224, 224]}, W: {shape: [768, 3, 16, 16]}, B: {shape: [768]}}
    attributes: {strides: [16, 16]}
