opset: 28
summary: The slices of an axis, or the elements, for which a condition holds.
reference: opconform_reference.onnx.indexing:compress
dtypes: {T: [floats, all_integers, bool]}
inputs:
  input: {}
  condition: {dtype: bool, doc: What lies past its end is left out.}
outputs: {output: {largest_shape: true}}
attributes:
  axis: {type: axis, of: input, default: ~, doc: Without it the input is flattened.}
shapes:
  - input: "*outer n *inner"
    condition: "n"
    output: "*outer n *inner"
    when: axis in (len(outer), -1 - len(inner))
  - input: "*outer n *inner"
    condition: "k"
    output: "*outer k *inner"
    when: axis in (len(outer), -1 - len(inner)) and k <= n
  - {input: "n *inner", condition: "prod(inner)*n", output: "prod(inner)*n", when: axis == None}
  - {input: "n *inner", condition: "k", output: "k", when: axis == None and k <= input.size}
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {input: [[1, 2], [3, 4], [5, 6]], condition: [0, 1]}
    attributes: {axis: 0}
    outputs: {output: [[3, 4]]}
workloads:
  tokens:
    inputs: {input: {shape: [4096, 768]}, condition: {shape: [4096]}}
    attributes: {axis: 0}
