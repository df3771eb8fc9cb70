extends: _input_to_output
opset: 25
summary: A copy.
reference: numpy:copy
dtypes: {T: [floats, all_integers, float8, bool]}
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {input: [1, -2]}
    outputs: {output: [1, -2]}
