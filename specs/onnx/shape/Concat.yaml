opset: 13
summary: Join tensors along an axis.
reference: opconform_reference.onnx.slicing:concatenate
dtypes: {T: [floats, all_integers, bool]}
inputs:
  inputs: {repeat: {checked: [2, 1, 3]}}
outputs: {concat_result: {}}
attributes:
  axis: {type: axis, of: inputs}
shapes:
  - inputs: "*outer n# *inner"
    concat_result: "*outer sum([one.shape[axis] for one in inputs]) *inner"
    when: axis in (len(outer), -1 - len(inner))
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {inputs0: [[1], [2]], inputs1: [[3, 4], [5, 6]]}
    attributes: {axis: -1}
    outputs: {concat_result: [[1, 3, 4], [2, 5, 6]]}
workloads:
  cache:
    inputs: {inputs0: {shape: [4, 8, 1023, 64]}, inputs1: {shape: [4, 8, 1, 64]}}
    attributes: {axis: 2}
