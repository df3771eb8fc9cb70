name: logistic_regression_output
extends: _regression
aliases: [LogisticRegressionOutput, _sparse_LogisticRegressionOutput]
summary: The sigmoid of the data, whose gradient is that of a cross-entropy loss.
reference: opconform_reference.regression:sigmoid
accuracy:
  equivalent: [opconform_reference.regression:sigmoid_by_tanh]
  overflow: avoided
backward:
  doc: "`(output − label) · grad_scale / (size / shape[0])`. The output gradient is ignored."
  reference: opconform_reference.regression:difference_backward
examples:
  - inputs: {data: [[0, .inf]], label: {csr: [[1, ~]]}}
    outputs: {output: [[0.5, 1]]}
    out_grad: [[9, 9]]
    gradients: {data: [[-0.25, 0.5]]}
