opset: 16
summary: "`slope · X` where `X` is negative, and `X` elsewhere."
reference: opconform_reference.onnx.activations:prelu
dtypes: {T: [floats, int32, int64, uint32, uint64]}
inputs:
  X: {}
  slope: {doc: It is broadcast to the shape of X.}
outputs: {Y: {}}
shapes:
  - {X: "n c w", slope: "c 1", Y: "n c w"}
  - {X: "n c h w", slope: "1 c 1 1", Y: "n c h w"}
  - {X: "n c w", slope: "w", Y: "n c w"}
  - {X: "n c w", slope: "n 1 w", Y: "n c w"}
  - {X: "n w", slope: "1", Y: "n w"}
  - {X: "*s", slope: "", Y: "*s"}
  - {X: "*s", slope: "*s", Y: "*s"}
  - {X: "*s", slope: "*t", Y: "*s", when: "broadcast(s, t) == s", drawn: false}
examples:
  - {inputs: {X: [[-2, -2], [3, -4]], slope: [0.5, 2]}, outputs: {Y: [[-1, -4], [3, -8]]}}
workloads:
  feature-map: {inputs: {X: {shape: [8, 64, 56, 56]}, slope: {shape: [64, 1, 1]}}}
