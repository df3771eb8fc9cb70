format: 1
name: fully_connected
aliases: [FullyConnected, _npx_fully_connected, _sparse_FullyConnected]
tags: [nn]
summary: Multiply by the transposed weight, and add a bias.
description: With `flatten`, all axes of data but the first are contracted. Without it, only the last one is.
reference: opconform_reference.connected:fully_connected
dtypes: {T: floats}
inputs:
  data: {}
  weight: {}
  bias: {repeat: {least: 0, most: 1, checked: [1, 0]}, doc: Left out with `no_bias`.}
attributes:
  num_hidden: {type: length}
  no_bias: {type: bool, default: false}
  flatten: {type: bool, default: true}
shapes:
  - {data: "m *s", weight: "num_hidden prod(s)", bias: num_hidden, output: "m num_hidden", when: flatten}
  - {data: "*s k", weight: "num_hidden k", bias: num_hidden, output: "*s num_hidden", when: not flatten}
  - {data: "m *s", weight: "num_hidden prod(s)", bias: "num_hidden 1", output: "m num_hidden", when: flatten}
  - {data: "*s k", weight: "num_hidden k", bias: "num_hidden 1", output: "*s num_hidden", when: not flatten}
requires:
  - {holds: (arity == 2) == no_bias, error: "give either a bias or no_bias=True"}
storage:
  - {in: [dense, dense|row_sparse...], out: [dense], full: [weight, bias]}
accuracy:
  equivalent: [opconform_reference.connected:with_bias_as_a_term]
examples:
  - inputs: {data: [[1, 2]], weight: [[1, 0], [3, 4], [0, -1]], bias: [10, 20, 30]}
    attributes: {num_hidden: 3}
    outputs: {output: [[11, 31, 28]]}
    out_grad: [[1, 2, 3]]
    gradients: {data: [[7, 5]], weight: [[1, 2], [2, 4], [3, 6]], bias: [1, 2, 3]}
  - inputs: {data: [[[1], [2]]], weight: {row_sparse: [[3, 4]]}}
    attributes: {num_hidden: 1, no_bias: true}
    outputs: {output: [[11]]}
flops: 2 * data.size * num_hidden
workloads:
  dense: &dense
    inputs: {data: {shape: [16384, 256]}, weight: {shape: [256, 256]}, bias: {shape: [256]}}
    attributes: {num_hidden: 256}
  row_sparse:
    inputs: {data: {shape: [64, 256]}, weight: {storage: row_sparse, shape: [40000, 256], stored: 40000}}
    attributes: {num_hidden: 40000, no_bias: true}

backward:
  doc: >
    The products of the output gradient with the other operand, and its sum for the bias.
    Only the shape of `bias` is used.
  reference: opconform_reference.connected:fully_connected_backward
  uses: [data, weight, bias]
  differentiable: [data, weight, bias]
  storage:
    - {in: [dense, dense, dense, any...], out: [dense...]}
    - {in: [dense, csr, dense, any...], out: [dense...], densify: finite}
  flops: 4 * data.size * num_hidden
  workloads: {dense: *dense}
