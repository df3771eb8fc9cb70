opset: 22
summary: "`input / (1 + |input|)`."
reference: opconform_reference.onnx.activations:softsign
inputs: {input: {}}
shapes:
  - {input: "*s", output: "*s"}
accuracy: {open: opconform_reference.onnx.activations:infinities}
examples:
  - {inputs: {input: [-3, 0, 1]}, outputs: {output: [-0.75, 0, 0.5]}}
workloads:
  feature-map: {inputs: {input: {shape: [8, 64, 56, 56]}}}
