extends: _x_to_y
opset: 29
summary: The logarithm of the running sum of exponentials along an axis.
reference: opconform_reference.onnx.ordering:running_log_sum_exp
dtypes: {T: [floats]}
attributes:
  axis: {type: axis, of: X, default: 0}
examples:
  - inputs: {X: [0, 0, -.inf]}
    outputs: {Y: [0, 0.69314718, 0.69314718]}
workloads: {activations: {inputs: {X: {shape: [256, 2048]}}, attributes: {axis: -1}}}
