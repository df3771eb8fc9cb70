extends: _step
name: group_adagrad_update
aliases: [_contrib_group_adagrad_update]
summary: One step of AdaGrad with one learning rate per row.
description: >
  With g = clip(rescale_grad · grad), history gains each row's mean of g², and the weight loses
  lr · g / √(history + epsilon).
  Only the rows that a row_sparse gradient stores change. A history that stores nothing is zeros.
reference: opconform_reference.optimizer:group_adagrad
inputs:
  history: {domain: [0, .inf], doc: One value per row.}
outputs:
  new_history: {overwrites: history, fallback_storage: history.stype}
attributes:
  epsilon: {type: float, default: 1e-5, draw: [0.1, 1e-5, 0.001]}
shapes:
  - {weight: "n m", grad: "n m", history: "n 1", new_weight: "n m", new_history: "n 1"}
storage:
  - {in: [dense, dense, dense], out: [dense, dense]}
  - {in: [dense, row_sparse, dense], out: [dense, dense], densify: never}
  - in: [row_sparse, row_sparse, row_sparse]
    out: [row_sparse, row_sparse]
    pattern: exact
    stores: every row
    full: [weight]
    full_or_empty: [history]
    densify: never
inplace: [weight, history]
otherwise: error
examples:
  - inputs: {weight: [[1, 1], [4, 4]], grad: {row_sparse: [~, [2, 4]]}, history: [[2], [5]]}
    attributes: {lr: 2, epsilon: 1}
    outputs: {new_weight: [[1, 1], [3, 2]], new_history: [[2], [15]]}
flops: 6 * grad.stored
workloads:
  dense:
    inputs:
      weight: {shape: [100000, 64]}
      grad: {shape: [100000, 64]}
      history: {shape: [100000, 1]}
    attributes: {lr: 0.01}
  lazy:
    inputs:
      weight: {shape: [100000, 64]}
      grad: {storage: row_sparse, shape: [100000, 64], stored: 10000}
      history: {shape: [100000, 1]}
    attributes: {lr: 0.01}
