format: 1
name: concat
aliases: [Concat, _sparse_concat]
tags: [shape]
summary: Join tensors along an axis.
reference: opconform_reference.shape:concat
dtypes: {T: [floats, integers]}
inputs:
  data: {repeat: {checked: [2, 1, 3]}}
attributes:
  num_args: {type: count, default: ~}
  dim: {type: axis, of: data, default: 1}
shapes:
  - data: "*outer n# *inner"
    output: "*outer sum(one.shape[dim] for one in data) *inner"
    when: dim in (len(outer), -1 - len(inner))
storage:
  - {in: [dense...], out: [dense]}
  - in: [csr...]
    out: [csr]
    when: dim == 0
    pattern: within
    stores: the stored entries of the inputs
    reference: opconform_reference.shape:concat_csr_rows
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {data0: [[1], [2]], data1: [[3, 4], [5, 6]]}
    outputs: {output: [[1, 3, 4], [2, 5, 6]]}
    out_grad: [[1, 2, 3], [4, 5, 6]]
    gradients: {data0: [[1], [4]], data1: [[2, 3], [5, 6]]}
  - inputs: {data0: {csr: [[1, ~]]}, data1: {csr: [[~, ~], [2, 3]]}}
    attributes: {dim: 0}
    outputs: {output: {csr: [[1, ~], [~, ~], [2, 3]]}}
workloads:
  columns: &columns
    inputs: {data0: {shape: [50000, 128]}, data1: {shape: [50000, 64]}, data2: {shape: [50000, 32]}}
  csr:
    inputs: {data0: &csr {storage: csr, shape: [40000, 40000], stored: 2000000}, data1: *csr}
    attributes: {dim: 0}

backward:
  doc: Each input's part of the output gradient. Only the shapes of `data` are used.
  reference: opconform_reference.shape:concat_backward
  uses: [data]
  differentiable: [data]
  storage:
    - {in: [dense, any...], out: [dense...]}
  accuracy: {exact: true}
  bytes: 2 * out_grad.nbytes
  workloads: {columns: *columns}
