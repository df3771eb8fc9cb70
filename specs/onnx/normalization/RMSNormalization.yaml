extends: _normalization
opset: 23
summary: Divide by the root mean square over the axes from `axis` on, then scale.
description: A kernel may divide in `stash_type`, and round the quotient to the type of `scale`.
reference: opconform_reference.onnx.normalization:rms_normalization
dtypes: {T: floats, V: floats}
usual_dtypes: {V: [T]}
inputs: {X: {}, scale: {dtype: V}}
attributes:
  axis: {type: int, default: -1, among: "[-1 - len(inner), len(outer)]"}
  stash_type: {type: dtype, choices: [float32, float64, float16, bfloat16], default: float32, draw: [float32, float64]}
outputs: {Y: {dtype: V}}
shapes:
  - &usual {X: "*outer *inner w", scale: "*inner w", Y: "*X.shape", when: "axis in (len(outer), -1 - len(inner))"}
  - {<<: *usual, scale: w}
  - {<<: *usual, scale: "*inner 1"}
  - {<<: *usual, X: "*s", scale: "*a", when: "True", drawn: false}
requires:
  - {holds: -X.ndim <= axis < X.ndim, error: axis is out of range}
  - {holds: "broadcast(X.shape, scale.shape) == X.shape", error: scale must broadcast to the shape of X}
  - {holds: "prod(X.shape[axis:]) > 0", error: an empty row has no statistics}
examples:
  - {inputs: {X: [[1, 7], [-2, 2]], scale: [10, 1]}, attributes: {epsilon: 0}, outputs: {Y: [[2, 1.4], [-10, 1]]}}
workloads:
  llama: {inputs: {X: {shape: [1, 512, 2048]}, scale: {shape: [2048]}}}
  smollm2-prefill:
    tags: [model]
    inputs: {X: {shape: [1, 2048, 576]}, scale: {shape: [576]}}
  smollm2-decode:
    tags: [model]
    inputs: {X: {shape: [8, 1, 576]}, scale: {shape: [576]}}
  smollm2-prefill-bfloat16:
    tags: [bfloat16]
    dtype: bfloat16
    inputs: {X: {shape: [1, 2048, 576]}, scale: {shape: [576]}}
