description: >
  A reduction combines an element with all its updates. The mean of integers is rounded down. An element is not
  judged if a sum of integers or a product can leave its type's range, or if a maximum or minimum meets a NaN.
inputs:
  data: {}
  indices: {dtype: Tind, in_range: true, from_end: true}
  updates: {}
helpers: {reductions_for: "opconform_reference.onnx.indexing:reductions_for"}
attributes:
  reduction: {type: choice, choices: [none, add, mul, max, min, mean], default: none}
assumes: ["Without a reduction, no element is updated twice."]
