extends: _along_axis
summary: 1 at the first maximum along an axis, and 0 elsewhere.
description: A slice that holds a NaN is not judged.
reference: opconform_reference.onnx.activations:hardmax
accuracy: {exact: true, open: opconform_reference.onnx.activations:slices_with_nan}
examples:
  - {inputs: {input: [[1, 3, 3], [2, 0, 1]]}, outputs: {output: [[0, 1, 0], [1, 0, 0]]}}
