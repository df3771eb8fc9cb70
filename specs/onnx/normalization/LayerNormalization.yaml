extends: _normalization
opset: 17
summary: Standardize over the axes from `axis` on, then scale and shift.
description: >-
  A kernel may standardize in `stash_type`, and scale and shift in the tensor's own type. The variance is the mean
  squared deviation. The mean square less the squared mean cancels where the mean is large, and fails there.
reference: opconform_reference.onnx.normalization:layer_normalization
inputs: {X: {}, Scale: {}, B: {optional: true}}
attributes:
  axis: {type: int, default: -1, among: "[-1 - len(inner), len(outer)]"}
  stash_type: {type: dtype, choices: [float32, bfloat16], default: float32, draw: [float32]}
outputs:
  Y: {}
  Mean: {dtype: stash_type, optional: true}
  InvStdDev: {dtype: stash_type, optional: true}
helpers: {statistics: opconform_reference.onnx.normalization:shape_of_statistics}
shapes:
  - &usual
    X: "*outer *inner w"
    Scale: "*inner w"
    B: "*inner w"
    Y: "*X.shape"
    Mean: "*statistics(X.shape, axis)"
    InvStdDev: "*statistics(X.shape, axis)"
    when: axis in (len(outer), -1 - len(inner))
  - {<<: *usual, Scale: w, B: "1"}
  - {<<: *usual, Scale: "*outer *inner w", B: "*outer *inner 1"}
  - {<<: *usual, X: "*s", Scale: "*a", B: "*b", when: "True", drawn: false}
requires:
  - {holds: -X.ndim <= axis < X.ndim, error: axis is out of range}
  - holds: broadcast(X.shape, Scale.shape, B.shape if B else ()) == X.shape
    error: Scale and B must broadcast to the shape of X
  - {holds: "prod(X.shape[axis:]) > 0", error: an empty row has no statistics}
examples:
  - inputs: {X: [[1, 5], [4, 2]], Scale: [2, 1], B: [0, 10]}
    attributes: {epsilon: 0, outputs: [Mean, InvStdDev]}
    outputs: {Y: [[-2, 11], [2, 9]], Mean: [[3], [3]], InvStdDev: [[0.5], [1]]}
workloads:
  bert-base: {inputs: {X: {shape: [8, 128, 768]}, Scale: {shape: [768]}, B: {shape: [768]}}}
  bert-batch:
    tags: [model]
    inputs: {X: {shape: [8, 512, 768]}, Scale: {shape: [768]}, B: {shape: [768]}}
    attributes: {epsilon: 1.0e-12}
  vit-image:
    tags: [model]
    inputs: {X: {shape: [1, 197, 768]}, Scale: {shape: [768]}, B: {shape: [768]}}
    attributes: {epsilon: 1.0e-12}
  bert-batch-bfloat16:
    tags: [bfloat16]
    dtype: bfloat16
    inputs: {X: {shape: [8, 512, 768]}, Scale: {shape: [768]}, B: {shape: [768]}}
    attributes: {epsilon: 1.0e-12}
