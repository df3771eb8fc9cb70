opset: 19
summary: Resample a tensor to other lengths, by the nearest element or by linear or cubic interpolation.
description: >-
  Positions and weights may be computed in float32. Where that could take a position to another nearest element, either is
  right, and where it could take it out of a crop, the element is not judged. Nor is one that is
  interpolated near a NaN, an infinity or a number close to overflow.
  If `scales` is given, the positions follow it, and not the ratio of the lengths.
reference: opconform_reference.onnx.resizing:resize
dtypes: {T: [floats, all_integers]}
inputs: {X: {}}
helpers:
  axis_choices: opconform_reference.onnx.resizing_choices:axes
  scale_choices: opconform_reference.onnx.resizing_choices:scales
  size_choices: opconform_reference.onnx.resizing_choices:sizes
  roi_choices: opconform_reference.onnx.resizing_choices:regions
  resized_shape: opconform_reference.onnx.resizing:resized_shape
attributes:
  mode: {type: choice, choices: [nearest, linear, cubic], default: nearest}
  coordinate_transformation_mode:
    type: choice
    choices: [half_pixel, half_pixel_symmetric, pytorch_half_pixel, align_corners, asymmetric, tf_crop_and_resize]
    default: half_pixel
  nearest_mode: {type: choice, choices: [round_prefer_floor, round_prefer_ceil, floor, ceil], default: round_prefer_floor}
  antialias: {type: bool, default: false, among: "[False, mode != 'nearest']"}
  exclude_outside: {type: bool, default: false, among: "[False, mode == 'cubic' or antialias]"}
  cubic_coeff_a: {type: float, default: -0.75, draw: [-0.75, -0.5]}
  extrapolation_value: {type: float, default: 0, draw: [0, 10]}
  axes: {type: ints, default: ~, among: "axis_choices(X.ndim)"}
  roi: {type: floats, input: 1, default: ~, among: "roi_choices(X.ndim, axes, coordinate_transformation_mode)"}
  scales: {type: floats, input: 2, default: ~, among: "scale_choices(X.shape, axes, roi)"}
  sizes: {type: ints, input: 3, default: ~, among: "size_choices(X.shape, axes, scales)"}
  keep_aspect_ratio_policy:
    type: choice
    choices: [stretch, not_larger, not_smaller]
    default: stretch
    among: "['stretch', 'stretch', 'not_larger', 'not_smaller'] if sizes and axes else ['stretch'] * 4"
outputs: {Y: {}}
shapes:
  - &usual
    X: "n c height width"
    Y: "*resized_shape(X.shape, roi, scales, sizes, axes, keep_aspect_ratio_policy, coordinate_transformation_mode)"
  - {<<: *usual, X: "height width"}
  - {<<: *usual, X: "n c width"}
  - {<<: *usual, X: "n c depth height width"}
  - {<<: *usual, X: "*s width", drawn: false}
lengths: {n: [1, ~], c: [1, ~], depth: [1, 4], height: [1, ~], width: [1, ~]}
requires:
  - holds: is_float(dtype) or (mode == 'nearest' and fits(extrapolation_value, dtype))
    error: the standard does not say how integers round, so they take only the mode nearest, and a value that they hold
accuracy: {open: opconform_reference.onnx.resizing:undecided_elements}
examples:
  - {inputs: {X: [1, 2]}, attributes: {sizes: [4]}, outputs: {Y: [1, 1, 2, 2]}}
  - {inputs: {X: [0, 4]}, attributes: {scales: [2], mode: linear}, outputs: {Y: [0, 1, 3, 4]}}
workloads:
  upsampling: {inputs: {X: {shape: [1, 64, 64, 64]}}, attributes: {scales: [1, 1, 2, 2], mode: linear}}
