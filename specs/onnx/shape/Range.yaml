opset: 27
summary: The numbers from a start up to a limit, in equal steps.
reference: opconform_reference.onnx.shapes:steps
dtypes: {T: [floats, int32, int64, int16]}
inputs: {start: {}, limit: {}, delta: {}}
outputs: {output: {largest_shape: true}}
attributes:
  stash_type: {type: dtype, default: float32, draw: [float32], doc: The type that 16-bit floats are computed in.}
shapes:
  - {start: "", limit: "", delta: "", output: "4096"}
assumes:
  - delta is not 0, and there are at most 4,096 steps, none of which overflows.
  - Floats are multiples of 1/8 below 200, so that no rounding decides the number of steps.
valid_inputs: opconform_reference.onnx.shapes:few_exact_steps
accuracy: {exact: true}
examples:
  - inputs: {start: 7, limit: 1, delta: -2}
    outputs: {output: [7, 5, 3]}
workloads:
  steps:
    dtype: int64
    inputs: {start: {shape: [], stored: 0}, limit: {shape: []}, delta: {shape: []}}
