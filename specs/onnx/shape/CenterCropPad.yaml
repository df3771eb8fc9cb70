opset: 18
summary: Crop some axes, or pad them with zeros, around their middle.
reference: opconform_reference.onnx.slicing:centre
dtypes: {T: [floats, all_integers, bool]}
description: Of an odd number of elements, the extra one is cropped or padded at the end.
inputs: {input_data: {}}
outputs: {output_data: {}}
helpers:
  sliced_axes: opconform_reference.onnx.slicing:sliced_axes
  centred_shapes: opconform_reference.onnx.slicing:centred_shapes
  centred_shape: opconform_reference.onnx.slicing:centred_shape
attributes:
  axes: {type: ints, of: input_data, default: ~, among: sliced_axes(len(s))}
  shape: {type: ints, input: 1, among: "centred_shapes(s, axes)"}
shapes:
  - {input_data: "*s", output_data: "*centred_shape(s, shape, axes)"}
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {input_data: [[1, 2, 3, 4, 5]]}
    attributes: {shape: [2, 2]}
    outputs: {output_data: [[2, 3], [0, 0]]}
workloads:
  images:
    inputs: {input_data: {shape: [16, 3, 256, 256]}}
    attributes: {shape: [224, 224], axes: [2, 3]}
