opset: 13
summary: The sum of any number of tensors, broadcast.
reference: opconform_reference.onnx.elementwise:total
dtypes: {T: [floats]}
inputs:
  data_: {repeat: {checked: [2, 1, 3]}}
helpers: {common_shape: "opconform_reference.onnx.elementwise:common_shape"}
outputs: {sum: {}}
shapes:
  - {data_: "*s", sum: "*s"}
  - {data_: "(1 if # % 2 else m) n", sum: "m n"}
  - {data_: "k m (1 if # == 1 else n)", sum: "k m n"}
  - {data_: "*s#", sum: "*common_shape(data_)", drawn: false}
examples:
  - inputs: {data_0: [1, 3], data_1: [4]}
    outputs: {sum: [5, 7]}
workloads:
  pair:
    inputs: {data_0: {shape: [8, 512, 768]}, data_1: {shape: [8, 512, 768]}}
