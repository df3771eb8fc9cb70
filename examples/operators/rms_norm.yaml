# yaml-language-server: $schema=../../specs/spec.schema.json
format: 1
name: rms_norm
summary: Divide each row by its root mean square, and multiply by a weight.
description: A 16-bit row is normalized in float32, and may be rounded before the weight is applied.
reference: reference.py:rms_norm
inputs: {x: {}, weight: {}}
attributes:
  eps: {type: float, default: 1e-6, draw: [1e-6, 1e-5, 0.01]}
shapes:
  - {x: "*rows n", weight: n, output: "*rows n", when: n > 0}
workloads:
  rows:
    inputs: {x: {shape: [4096, 512]}, weight: {shape: [512]}}
examples:
  - inputs: {x: [[2, -2]], weight: [3, 5]}
    attributes: {eps: 0}
    outputs: {output: [[3, -5]]}
backward: {}
