extends: _along_axis
tags: [core]
summary: "`exp(input)`, divided by its sum along an axis."
reference: opconform_reference.onnx.activations:softmax
accuracy: {non_finite: defined}
examples:
  - {inputs: {input: [[1, 1], [0, 1.098612]]}, outputs: {output: [[0.5, 0.5], [0.25, 0.75]]}}
workloads:
  bert-attention:
    tags: [model]
    inputs: {input: {shape: [8, 12, 128, 128]}}
  vit-attention:
    tags: [model]
    inputs: {input: {shape: [4, 12, 197, 197]}}
  smollm2-decode:
    tags: [model]
    inputs: {input: {shape: [8, 49152]}}
  smollm2-decode-bfloat16:
    tags: [bfloat16]
    dtype: bfloat16
    inputs: {input: {shape: [8, 49152]}}
