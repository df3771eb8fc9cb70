extends: _step
name: sgd_update
aliases: [_sparse_sgd_update]
summary: One step of stochastic gradient descent.
description: >
  With g = clip(rescale_grad · grad), the weight loses lr · (g + wd · weight).
  A lazy step leaves alone the rows that a row_sparse gradient does not store; any other reads them as zeros.
reference: opconform_reference.optimizer:sgd
attributes:
  wd: {type: float, default: 0, draw: [0.3, 0.01, 1.5, 0], doc: Weight decay.}
  lazy_update: {type: bool, default: true, doc: Change only the rows that a row_sparse gradient stores.}
shapes:
  - {weight: "*s", grad: "*s", new_weight: "*s"}
storage:
  - {in: [dense, dense], out: [dense]}
  - {in: [dense, row_sparse], out: [dense], when: lazy_update, densify: never}
  - {in: [dense, row_sparse], out: [dense]}
  - in: [row_sparse, row_sparse]
    out: [row_sparse]
    pattern: exact
    stores: every row
    full: [weight]
    densify: never
inplace: [weight]
accuracy:
  equivalent: [opconform_reference.optimizer:sgd_decaying_first]
examples:
  - doc: The first row does not decay.
    inputs: {weight: [[1, 2], [4, 8]], grad: {row_sparse: [~, [2, -2]]}}
    attributes: {lr: 0.5, wd: 0.5}
    outputs: {new_weight: [[1, 2], [2, 7]]}
  - inputs: {weight: [[1, 2], [4, 8]], grad: {row_sparse: [~, [2, -2]]}}
    attributes: {lr: 0.5, wd: 0.5, lazy_update: false}
    outputs: {new_weight: [[0.75, 1.5], [2, 7]]}
flops: 5 * grad.stored
workloads:
  dense:
    inputs:
      weight: {shape: [100000, 64]}
      grad: {shape: [100000, 64]}
    attributes: {lr: 0.01}
  lazy:
    inputs:
      weight: {shape: [100000, 64]}
      grad: {storage: row_sparse, shape: [100000, 64], stored: 10000}
    attributes: {lr: 0.01}
