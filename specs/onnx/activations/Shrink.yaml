opset: 9
summary: 0 within `lambd` of zero. Other values move towards zero by `bias`.
description: A 16-bit kernel may round the attributes to its type.
reference: opconform_reference.onnx.activations:shrink
dtypes: {T: [float32, float64, float16, all_integers]}
inputs: {input: {}}
attributes:
  bias: {type: scalar, default: 0, draw: [0, 1, 2, 0.3, -1.5]}
  lambd: {type: scalar, default: 0.5, draw: [0.5, 2, 1.5, 0]}
shapes:
  - {input: "*s", output: "*s"}
requires:
  - holds: is_float(dtype) or (fits(bias, dtype) and 0 <= bias <= lambd + 1)
    error: the standard does not say how integers round or overflow, so bias must be whole, from 0 to lambd + 1
examples:
  - {inputs: {input: [-2, -1, 1, 3]}, attributes: {lambd: 1, bias: 0.5}, outputs: {output: [-1.5, 0, 0, 2.5]}}
workloads:
  feature-map: {inputs: {input: {shape: [8, 64, 56, 56]}}}
