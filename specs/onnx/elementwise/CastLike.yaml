extends: _cast
opset: 25
summary: Convert to the element type of a second tensor.
reference: opconform_reference.onnx.casting:cast_like
dtypes: {T: [floats, all_integers, float8, bool], T2: [floats, all_integers, float8, bool]}
inputs: {target_type: {dtype: T2}}
outputs: {output: {dtype: T2}}
attributes:
  saturate: {among: "[True, 'float8' not in target_type.dtype]"}
shapes:
  - {input: "*s", target_type: "1", output: "*s"}
  - {input: "*s", target_type: "", output: "*s"}
  - {input: "m n", target_type: "0 n", output: "m n"}
  - {input: "*s", target_type: "*t", output: "*s", drawn: false}
valid_inputs: opconform_reference.onnx.casting:castable_like
accuracy: {open: "opconform_reference.onnx.casting:rounding_like_is_open"}
workloads: {activations: {inputs: {target_type: {shape: [1], dtype: float16}}}}
examples:
  - inputs: {input: [1.5, -2], target_type: [0]}
    outputs: {output: [1.5, -2]}
