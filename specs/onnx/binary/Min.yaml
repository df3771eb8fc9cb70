opset: 13
summary: The least of any number of tensors, broadcast.
reference: opconform_reference.onnx.elementwise:minimum
dtypes: {T: [floats, all_integers]}
description: An element that meets a NaN is not judged.
inputs:
  data_: {repeat: {checked: [2, 1, 3]}}
helpers: {common_shape: "opconform_reference.onnx.elementwise:common_shape"}
outputs: {min: {}}
shapes:
  - {data_: "*s", min: "*s"}
  - {data_: "(1 if # % 2 else m) n", min: "m n"}
  - {data_: "k m (1 if # == 1 else n)", min: "k m n"}
  - {data_: "*s#", min: "*common_shape(data_)", drawn: false}
accuracy: {exact: true, open: "opconform_reference.onnx.elementwise:meets_nan"}
examples:
  - inputs: {data_0: [1, 3], data_1: [4]}
    outputs: {min: [1, 3]}
workloads:
  pair:
    inputs: {data_0: {shape: [8, 512, 768]}, data_1: {shape: [8, 512, 768]}}
