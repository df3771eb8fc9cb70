extends: _global_pool
summary: The mean of each channel of each sample.
reference: opconform_reference.onnx.pooling:global_average_pool
examples:
  - {inputs: {X: [[[1, 2, 6], [0, 0, 3]]]}, outputs: {Y: [[[3], [1]]]}}
