# A running result along an axis.
inputs: {x: {}}
outputs: {y: {}}
attributes:
  axis: {type: axis, input: 1, of: x}
  exclusive: {type: bool, default: false, doc: Whether each result leaves out its own element.}
  reverse: {type: bool, default: false, doc: Whether it runs from the end.}
shapes:
  - {x: "*s", y: "*s"}
workloads:
  rows:
    inputs: {x: {shape: [64, 32000]}}
    attributes: {axis: -1}
