extends: _activation
opset: 20
tags: [core]
summary: "`X` times the normal distribution's cumulative probability at `X`, or its approximation by tanh."
reference: opconform_reference.onnx.activations:gelu
attributes:
  approximate: {type: choice, choices: [none, tanh], default: none}
accuracy: {equivalent: [opconform_reference.onnx.activations:gelu_by_function_body], non_finite: defined}
examples:
  - {inputs: {X: [-1, 0, 1]}, outputs: {Y: [-0.1586553, 0, 0.8413447]}}
  - {inputs: {X: [-1, 1]}, attributes: {approximate: tanh}, outputs: {Y: [-0.158808, 0.841192]}}
workloads:
  bert-base: {inputs: {X: {shape: [4, 128, 3072]}}}
  bert-batch:
    tags: [model]
    inputs: {X: {shape: [8, 128, 3072]}}
  vit-image:
    tags: [model]
    inputs: {X: {shape: [1, 197, 3072]}}
  vit-image-bfloat16:
    tags: [bfloat16]
    dtype: bfloat16
    inputs: {X: {shape: [1, 197, 3072]}}
