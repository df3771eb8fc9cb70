name: mae_regression_output
extends: _regression
aliases: [MAERegressionOutput]
summary: A copy of the data, whose gradient is that of an absolute-error loss.
reference: opconform_reference.regression:prediction
accuracy: {exact: true}
backward:
  doc: "`sign(output − label) · grad_scale / (size / shape[0])`, 0 at a tie. The output gradient is ignored."
  reference: opconform_reference.regression:sign_backward
examples:
  - inputs: {data: [[1, 2, 0, 3]], label: {csr: [[~, 5, ~, 3]]}}
    attributes: {grad_scale: 2}
    outputs: {output: [[1, 2, 0, 3]]}
    out_grad: [[9, 9, 9, 9]]
    gradients: {data: [[0.5, -0.5, 0, 0]]}
