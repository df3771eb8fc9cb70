extends: _reduce
opset: 28
summary: The logarithm of the summed exponentials over some axes.
reference: opconform_reference.onnx.reductions:log_sum_exp
dtypes: {T: [floats]}
description: >
  A result beyond ±700 is not judged, since the standard's own expansion overflows there.
accuracy: {open: "opconform_reference.onnx.reductions:log_sum_exp_is_open"}
examples:
  - inputs: {data: [[3, -4], [6, 8]]}
    attributes: {axes: [1]}
    outputs: {reduced: [[3.0009115], [8.126928]]}
