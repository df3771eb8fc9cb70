opset: 28
summary: The distinct elements, or the distinct slices along an axis.
reference: opconform_reference.onnx.ordering:unique
dtypes: {T: [floats, all_integers, bool]}
inputs: {X: {}}
outputs:
  Y: {largest_shape: true}
  indices: {dtype: int64, optional: true, largest_shape: true, doc: Where each first occurs in X.}
  inverse_indices: {dtype: int64, optional: true, doc: Where each of X is in Y.}
  counts: {dtype: int64, optional: true, largest_shape: true}
attributes:
  axis: {type: axis, of: X, default: ~, doc: Without it X is flattened.}
  sorted: {type: bool, default: true, doc: Without it they come in the order of their first occurrence.}
shapes:
  - {X: "*s", Y: "prod(s)", indices: "prod(s)", inverse_indices: "prod(s)", counts: "prod(s)", when: axis == None}
  - {X: "*s", Y: "*s", indices: "s[axis]", inverse_indices: "s[axis]", counts: "s[axis]", when: axis != None}
assumes: [No value is NaN.]
valid_inputs: opconform_reference.onnx.ordering:without_nan
accuracy: {exact: true}
examples:
  - inputs: {X: [5, 2, 5, 9]}
    attributes: {sorted: false, outputs: [inverse_indices, counts]}
    outputs: {Y: [5, 2, 9], inverse_indices: [0, 1, 0, 2], counts: [2, 1, 1]}
workloads:
  tokens:
    dtype: int64
    inputs: {X: {shape: [262144]}}
