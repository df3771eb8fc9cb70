opset: 13
summary: The mean of any number of tensors, broadcast.
reference: opconform_reference.onnx.elementwise:mean
dtypes: {T: [floats]}
inputs:
  data_: {repeat: {checked: [2, 1, 3]}}
helpers: {common_shape: "opconform_reference.onnx.elementwise:common_shape"}
outputs: {mean: {}}
shapes:
  - {data_: "*s", mean: "*s"}
  - {data_: "(1 if # % 2 else m) n", mean: "m n"}
  - {data_: "k m (1 if # == 1 else n)", mean: "k m n"}
  - {data_: "*s#", mean: "*common_shape(data_)", drawn: false}
accuracy: {equivalent: ["opconform_reference.onnx.elementwise:mean_by_reciprocal"]}
examples:
  - inputs: {data_0: [1, 3], data_1: [4]}
    outputs: {mean: [2.5, 3.5]}
workloads:
  pair:
    inputs: {data_0: {shape: [8, 512, 768]}, data_1: {shape: [8, 512, 768]}}
