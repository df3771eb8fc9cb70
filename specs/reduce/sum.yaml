format: 1
name: sum
aliases: [_sparse_sum, sum_axis]
tags: [reduce]
summary: Sum over some axes.
description: >
  A reduction that leaves no axis has shape (1,). The result has the input's type, and integers wrap.
reference: opconform_reference.reduce:total
helpers: {reduced_shape: opconform_reference.reduce:reduced_shape}
dtypes: {T: [floats, integers]}
inputs: {data: {}}
attributes:
  axis: {type: axes, of: data, default: ~, doc: "An axis or several. None, or an empty list, is all of them."}
  keepdims: {type: bool, default: false, doc: Keep the reduced axes with length 1.}
  exclude: {type: bool, default: false, doc: Reduce the axes that `axis` does not name.}
shapes:
  - {data: "*s", output: "*reduced_shape(s, axis, keepdims, exclude)"}
storage:
  - {in: [dense], out: [dense]}
  - in: [csr]
    out: [dense]
    when: axis in (0, 1, (0,), (1,)) and not keepdims and not exclude
    reference: opconform_reference.reduce:total_csr
examples:
  - inputs: {data: {csr: [[1, ~, 2], [~, ~, 4]]}}
    attributes: {axis: 0}
    outputs: {output: [1, 0, 6]}
    out_grad: [1, 2, 3]
    gradients: {data: [[1, 2, 3], [1, 2, 3]]}
workloads:
  csr_rows:
    inputs: {data: {storage: csr, shape: [40000, 40000], stored: 2000000}}
    attributes: {axis: 1}
  csr_columns:
    inputs: {data: {storage: csr, shape: [40000, 40000], stored: 2000000}}
    attributes: {axis: 0}
  dense:
    inputs: {data: {shape: [4096, 4096]}}
    attributes: {axis: 1}

backward:
  doc: The output gradient, repeated along the reduced axes. Only the shape of `data` is used.
  reference: opconform_reference.reduce:total_backward
  uses: [data]
  differentiable: [data]
  storage:
    - {in: [dense, any], out: [dense]}
  accuracy: {exact: true}
  bytes: total - data.nbytes
