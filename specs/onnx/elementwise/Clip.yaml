opset: 13
summary: Keep values between two limits. If the limits cross, the upper one wins.
reference: opconform_reference.onnx.elementwise:clip
dtypes: {T: [floats, all_integers]}
description: A result that depends on a NaN is not judged, nor is an infinity on a side that has no limit.
inputs: {input: {}, min: {optional: true}, max: {optional: true}}
shapes:
  - {input: "*s", min: "", max: "", output: "*s"}
accuracy: {exact: true, open: "opconform_reference.onnx.elementwise:clip_is_open"}
examples:
  - inputs: {input: [-2, 0.5, 3], min: 0, max: 1}
    outputs: {output: [0, 0.5, 1]}
  - inputs: {input: [-2, 0.5, 3], max: 1}
    outputs: {output: [-2, 0.5, 1]}
workloads:
  activations:
    inputs: {input: {shape: [8, 512, 768]}, min: {shape: []}, max: {shape: []}}
