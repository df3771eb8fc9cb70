extends: _global_pool
summary: The largest value in each channel of each sample.
description: A channel that holds a NaN is not judged.
reference: opconform_reference.onnx.pooling:global_max_pool
accuracy: {exact: true, open: opconform_reference.onnx.pooling:planes_with_nan}
examples:
  - {inputs: {X: [[[1, 6, 2], [-4, -5, -3]]]}, outputs: {Y: [[[6], [-3]]]}}
