opset: 11
summary: Quantize to uint8, with the scale and the zero point that span the values and 0.
description: A quotient that rounding could take across a tie may become either neighbour. If all is 0, the scale is 1.
reference: opconform_reference.onnx.quantization:dynamic_quantize_linear
dtypes: {T: float32}
inputs: {x: {}}
outputs: {y: {dtype: uint8}, y_scale: {}, y_zero_point: {dtype: uint8}}
shapes:
  - {x: "*s", y: "*s", y_scale: "", y_zero_point: ""}
requires:
  - {holds: x.size > 0, error: an empty tensor has no range}
valid_inputs: opconform_reference.onnx.quantization_inputs:finite
assumes:
  - The values are finite.
examples:
  - {inputs: {x: [-10, 0, 3.2, 500]}, outputs: {y: [0, 5, 7, 255], y_scale: 2, y_zero_point: 5}}
workloads:
  bert-base: {inputs: {x: {shape: [8, 128, 768]}}}
