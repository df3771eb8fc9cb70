extends: _along_axis
summary: The logarithm of the softmax along an axis.
reference: opconform_reference.onnx.activations:log_softmax
accuracy: {equivalent: [opconform_reference.onnx.activations:log_softmax_by_log], non_finite: defined}
examples:
  - {inputs: {input: [[1, 1], [0, 200]]}, outputs: {output: [[-0.693147, -0.693147], [-200, 0]]}}
