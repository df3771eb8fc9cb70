extends: _input_to_output
opset: 26
summary: Read the same bits as another type of the same width.
reference: opconform_reference.onnx.casting:reinterpret
dtypes: {T: [floats, all_integers, float8, bool]}
description: No type becomes bool, since most bytes are no bool.
outputs: {output: {dtype: to}}
helpers: {types_as_wide_as: "opconform_reference.onnx.casting:types_as_wide_as"}
attributes:
  to: {type: dtype, among: types_as_wide_as(dtype)}
requires:
  - {holds: to in types_as_wide_as(dtype), error: the two types must have one width}
workloads: {activations: {attributes: {to: int32}}}
accuracy: {exact: true, signed_zeros: true}
examples:
  - dtype: int8
    inputs: {input: [-1, 5]}
    attributes: {to: uint8}
    outputs: {output: [255, 5]}
