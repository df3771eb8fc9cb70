# yaml-language-server: $schema=../../specs/spec.schema.json
format: 1
name: softmax
summary: Turn each row into probabilities.
reference: reference.py:softmax
inputs: {x: {}}
shapes:
  - {x: "*rows n", output: "*rows n", when: n > 0}
inplace: [x]
accuracy: {non_finite: defined}
workloads: &workloads
  rows:
    inputs: {x: {shape: [4096, 512]}}
examples:
  - inputs: {x: [[1000, 1000]]}
    outputs: {output: [[0.5, 0.5]]}

# With no reference of its own, the gradient and its error bound come from the forward formula.
backward:
  uses: [x, output]
  workloads: *workloads
