opset: 28
summary: Reverse the start of each sequence of a batch.
reference: opconform_reference.onnx.slicing:reverse_sequences
dtypes: {T: [floats, all_integers, bool]}
inputs:
  input: {}
  sequence_lens: {dtype: int64, doc: How much of each sequence is reversed.}
outputs: {Y: {}}
attributes:
  batch_axis: {type: int, default: 1, draw: [1, 0]}
  time_axis: {type: int, default: 0, draw: [0, 1]}
shapes:
  - {input: "t b *rest", sequence_lens: "b", Y: "t b *rest", when: batch_axis == 1 and time_axis == 0}
  - {input: "b t *rest", sequence_lens: "b", Y: "b t *rest", when: batch_axis == 0 and time_axis == 1}
assumes: [Each length lies from 0 to that of the time axis.]
valid_inputs: opconform_reference.onnx.slicing:sequences_in_range
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {input: [[1, 2, 3], [4, 5, 6]], sequence_lens: [2, 3]}
    attributes: {batch_axis: 0, time_axis: 1}
    outputs: {Y: [[2, 1, 3], [6, 5, 4]]}
workloads:
  sentences:
    inputs: {input: {shape: [128, 32, 512]}, sequence_lens: {shape: [32]}}
