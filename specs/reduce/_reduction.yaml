format: 1
tags: [reduce]
helpers:
  reduced_count: opconform_reference.reduce:reduced_count
  reduced_shape: opconform_reference.reduce:reduced_shape
dtypes: {T: [floats, integers]}
inputs: {data: {}}
attributes:
  axis: {type: axes, of: data, default: ~, doc: "An axis or several. None, or an empty list, is all of them."}
  keepdims: {type: bool, default: false, doc: Keep the reduced axes with length 1.}
  exclude: {type: bool, default: false, doc: Reduce the axes that `axis` does not name.}
shapes:
  - {data: "*s", output: "*reduced_shape(s, axis, keepdims, exclude)"}
