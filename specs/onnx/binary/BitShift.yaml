extends: _x_and_y
opset: 28
summary: Shift the bits of X by Y places, broadcast.
reference: opconform_reference.onnx.elementwise:shift
dtypes: {T: [all_integers]}
description: >
  A right shift keeps the sign. A shift by a negative amount, or by the type's width or more, moves every bit out.
attributes:
  direction: {type: choice, choices: [LEFT, RIGHT]}
accuracy: {exact: true}
workloads:
  row:
    dtype: int32
    attributes: {direction: RIGHT}
examples:
  - dtype: int32
    inputs: {X: [-8, 8, -8], Y: [1, 2, 40]}
    attributes: {direction: RIGHT}
    outputs: {Z: [-4, 2, -1]}
