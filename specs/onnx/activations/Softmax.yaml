extends: _along_axis
summary: "`exp(input)`, divided by its sum along an axis."
reference: opconform_reference.onnx.activations:softmax
accuracy: {non_finite: defined}
examples:
  - {inputs: {input: [[1, 1], [0, 1.098612]]}, outputs: {output: [[0.5, 0.5], [0.25, 0.75]]}}
