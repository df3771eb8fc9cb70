# Two tensors of one shape, element by element.
format: 1
tags: [binary]
dtypes: {T: [floats, integers]}
inputs: {lhs: {}, rhs: {}}
shapes:
  - {lhs: "*s", rhs: "*s", output: "*s"}
inplace: [lhs, rhs]
workloads:
  dense:
    inputs: {lhs: {shape: [2048, 4096]}, rhs: {shape: [2048, 4096]}}
backward:
  uses: [lhs, rhs]
  differentiable: [lhs, rhs]
  storage:
    - {in: [dense, dense, dense], out: [dense, dense]}
  inplace: [out_grad]
