format: 1
name: getnnz
aliases: [_contrib_getnnz]
tags: [reduce]
summary: Count the stored entries of a csr tensor, stored zeros included.
reference: opconform_reference.reduce:getnnz
helpers: {reduced_shape: opconform_reference.reduce:reduced_shape}
dtypes: {T: [floats, integers]}
inputs: {data: {}}
outputs: {output: {dtype: int64}}
attributes:
  axis: {type: axis, of: data, default: ~, doc: "0 counts each column, 1 each row, and None all."}
shapes:
  - {data: "n m", output: "*reduced_shape((n, m), axis, False, False)"}
storage:
  - {in: [csr], out: [dense]}
otherwise: error
requests: [write, "null"]
accuracy: {exact: true}
examples:
  - inputs: {data: {csr: [[1, ~, 0], [~, ~, 4]]}}
    attributes: {axis: 0}
    outputs: {output: [1, 0, 2]}
workloads:
  columns:
    inputs: {data: {storage: csr, shape: [40000, 40000], stored: 4000000}}
    attributes: {axis: 0}
