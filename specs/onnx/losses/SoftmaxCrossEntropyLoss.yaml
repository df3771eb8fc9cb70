extends: _loss
opset: 13
summary: NegativeLogLikelihoodLoss of the LogSoftmax of the scores over their classes.
description: >-
  The mean divides by the sum of the weights that were used. If every label is ignored, it is not judged.
  A 16-bit kernel may round the logarithms.
reference: opconform_reference.onnx.losses:softmax_cross_entropy_loss
inputs:
  scores: {}
  labels: {dtype: Tind, index_into: c, in_range: true}
  weights: {optional: true, domain: [0, .inf]}
outputs: {output: {}, log_prob: {optional: true}}
shapes:
  - scores: "n c *s"
    labels: "n *s"
    weights: c
    output: "*(labels.shape if reduction == 'none' else ())"
    log_prob: "n c *s"
accuracy: {equivalent: [opconform_reference.onnx.losses:softmax_cross_entropy_loss_by_log]}
examples:
  - inputs: {scores: [[0, 0], [0, 1.098612]], labels: [1, 0]}
    attributes: {reduction: none, outputs: [log_prob]}
    outputs: {output: [0.693147, 1.386294], log_prob: [[-0.693147, -0.693147], [-1.386294, -0.287682]]}
workloads:
  vocabulary: {inputs: {scores: {shape: [32, 32000]}, labels: {shape: [32], dtype: int64}}}
  smollm2-prefill:
    tags: [model]
    inputs: {scores: {shape: [128, 49152]}, labels: {shape: [128]}}
  bert-masked:
    tags: [model]
    inputs: {scores: {shape: [80, 30522]}, labels: {shape: [80]}}
  bert-masked-bfloat16:
    tags: [bfloat16]
    dtype: bfloat16
    inputs: {scores: {shape: [80, 30522]}, labels: {shape: [80]}}
