opset: 25
summary: Put the axes in another order.
reference: opconform_reference.onnx.shapes:transpose
dtypes: {T: [floats, all_integers, float8, bool]}
inputs: {data: {}}
outputs: {transposed: {}}
helpers: {orders: "opconform_reference.onnx.shapes:orders"}
attributes:
  perm: {type: ints, default: ~, among: orders(data.ndim), doc: The source of each axis. Without it they are reversed.}
shapes:
  - {data: "*s", transposed: "*(s[::-1] if perm == None else [s[axis] for axis in perm])"}
requires:
  - {holds: perm == None or tuple(sorted(perm)) == range(len(s)), error: perm must name each axis once}
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {data: [[[1, 2, 3]], [[4, 5, 6]]]}
    attributes: {perm: [1, 2, 0]}
    outputs: {transposed: [[[1, 4], [2, 5], [3, 6]]]}
workloads:
  heads:
    inputs: {data: {shape: [8, 512, 12, 64]}}
    attributes: {perm: [0, 2, 1, 3]}
