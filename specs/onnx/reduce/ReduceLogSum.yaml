extends: _reduce
opset: 28
summary: The logarithm of the sum over some axes.
reference: opconform_reference.onnx.reductions:log_sum
dtypes: {T: [floats]}
inputs: {data: {domain: [0, .inf]}}
examples:
  - inputs: {data: [[3, -4], [6, 8]]}
    attributes: {axes: [1]}
    outputs: {reduced: [[.nan], [2.6390573]]}
