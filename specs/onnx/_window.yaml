helpers:
  stride_choices: opconform_reference.onnx.window_choices:strides
  dilation_choices: opconform_reference.onnx.window_choices:dilations
  pad_choices: opconform_reference.onnx.window_choices:pads
  output_lengths: opconform_reference.onnx.windows:output_lengths
attributes:
  auto_pad:
    type: choice
    choices: [NOTSET, VALID, SAME_UPPER, SAME_LOWER]
    default: NOTSET
    among: "['NOTSET', 'NOTSET', 'NOTSET', 'VALID', 'SAME_UPPER', 'SAME_LOWER']"
