# An exact function whose gradient is zero by definition.
extends: _unary
accuracy: {exact: true}
backward:
  doc: Zeros in the storage type of the data, at a jump too. The output gradient is ignored.
  reference: opconform_reference.identity:zero_gradient
  uses: [data]
  storage:
    - {in: [any, dense], out: [dense]}
    - {in: [any, csr|row_sparse], out: [data], pattern: exact, stores: nothing}
  accuracy: {exact: true}
