# One tensor in and one out, element by element. Sparse tensors keep their pattern.
format: 1
dtypes: {T: [floats, integers]}
inputs: {data: {}}
shapes:
  - {data: "*s", output: "*s"}
storage: &same_storage
  - {in: [dense], out: [dense]}
  - {in: [csr], out: [csr], pattern: same}
  - {in: [row_sparse], out: [row_sparse], pattern: same}
inplace: [data]
backward:
  differentiable: [data]
  storage: *same_storage
  inplace: [out_grad]
