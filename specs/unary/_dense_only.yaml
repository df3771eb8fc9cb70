# A function that does not map 0 to 0. Sparse data falls back.
format: 1
tags: [unary]
dtypes: {T: floats}
inputs: {data: {}}
shapes:
  - {data: "*s", output: "*s"}
storage:
  - {in: [dense], out: [dense]}
inplace: [data]
workloads:
  dense:
    inputs: {data: {shape: [2048, 4096]}}
backward:
  differentiable: [data]
  uses: [data]
  inplace: [out_grad, data]
