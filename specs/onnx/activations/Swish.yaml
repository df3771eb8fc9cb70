extends: _activation
opset: 24
summary: "`X · sigmoid(alpha · X)`. With the default `alpha` it is SiLU."
reference: opconform_reference.onnx.activations:swish
attributes:
  alpha: {type: float, default: 1, draw: [1, 1.702, 0.25, -2]}
accuracy: {equivalent: [opconform_reference.onnx.activations:swish_by_tanh], non_finite: defined}
examples:
  - {inputs: {X: [0, 2]}, attributes: {alpha: 0.5}, outputs: {Y: [0, 1.462117]}}
workloads:
  smollm2-prefill:
    tags: [model]
    inputs: {X: {shape: [1, 512, 1536]}}
