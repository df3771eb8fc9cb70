extends: _cast
opset: 28
summary: Convert to another element type.
reference: opconform_reference.onnx.casting:cast
dtypes: {T: [floats, all_integers, float8, bool]}
outputs: {output: {dtype: to}}
attributes:
  saturate: {among: "[True, 'float8' not in to]"}
  to:
    type: dtype
    choices: [float32, float64, float16, bfloat16, int32, int64, int8, uint8, int16,
              uint16, uint32, uint64, float8_e4m3fn, float8_e5m2, bool]
valid_inputs: opconform_reference.onnx.casting:castable
accuracy: {open: "opconform_reference.onnx.casting:rounding_is_open"}
workloads: {activations: {attributes: {to: float16}}}
examples:
  - inputs: {input: [1.9, -1.9]}
    attributes: {to: int32}
    outputs: {output: [1, -1]}
  - inputs: {input: [17, 1000, -.inf]}
    attributes: {to: float8_e4m3fn}
    outputs: {output: [16, 448, -448]}
