extends: _input_to_output
opset: 13
summary: −1, 0 or 1. The sign of NaN is not judged.
reference: numpy:sign
dtypes: {T: [floats, all_integers]}
accuracy: {exact: true, open: "opconform_reference.onnx.elementwise:meets_nan"}
examples:
  - inputs: {input: [-2, 0, 3]}
    outputs: {output: [-1, 0, 1]}
