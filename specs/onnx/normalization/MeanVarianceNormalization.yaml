opset: 29
summary: Subtract the mean over some axes, and divide by the standard deviation plus `epsilon`.
reference: opconform_reference.onnx.normalization:mean_variance_normalization
inputs: {X: {}}
attributes:
  axes:
    type: axes
    of: X
    default: [0, 2, 3]
    draw: [[0, 2, 3], [-1], [0], [1, 0], [2, 3], [-3, -1], []]
    doc: An empty list stands for all axes.
  epsilon: {type: float, default: 1e-9, draw: [1e-9, 0.25]}
outputs: {Y: {}}
shapes:
  - {X: "*s", Y: "*s"}
accuracy: {non_finite: defined}
examples:
  - {inputs: {X: [[1, 5], [4, 2]]}, attributes: {axes: [1], epsilon: 1}, outputs: {Y: [[-0.666667, 0.666667], [0.5, -0.5]]}}
workloads:
  images: {inputs: {X: {shape: [8, 3, 224, 224]}}}
