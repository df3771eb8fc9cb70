name: linear_regression_output
extends: _regression
aliases: [LinearRegressionOutput, _sparse_LinearRegressionOutput]
summary: A copy of the data, whose gradient is that of a squared-error loss.
reference: opconform_reference.regression:prediction
accuracy: {exact: true}
backward:
  doc: "`(output − label) · grad_scale / (size / shape[0])`. The output gradient is ignored."
  reference: opconform_reference.regression:difference_backward
  workloads:
    csr:
      tags: [headline]
      inputs: {data: {shape: [4096, 4096]}, label: {shape: [4096, 4096], stored: 167772}}
examples:
  - inputs: {data: [[1, 2]], label: {csr: [[~, 5]]}}
    outputs: {output: [[1, 2]]}
    out_grad: [[9, 9]]
    gradients: {data: [[0.5, -1.5]]}
