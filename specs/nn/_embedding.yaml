# A lookup of the rows of `weight`. The members differ in when the gradient is row_sparse.
format: 1
tags: [nn]
dtypes: {T: [floats, integers], I: [floats, integers]}
inputs:
  data: {dtype: I, index_into: input_dim, doc: The ids.}
  weight: {}
attributes:
  input_dim: {type: length}
  output_dim: {type: length}
  dtype: {type: dtype, default: ~, doc: The type of the weight.}
shapes:
  - {data: "*picks", weight: "input_dim output_dim", output: "*picks output_dim"}
requires:
  - {holds: input_dim > 0 or data.size == 0, error: cannot look up an id in an empty table}
assumes: [Floating ids are finite and smaller than 2⁶³ in magnitude.]
otherwise: error
accuracy: {exact: true, signed_zeros: true}
bytes: data.nbytes + 2 * output.nbytes
workloads:
  row_sparse:
    inputs:
      data: {shape: [200000], dtype: int64}
      weight: {storage: row_sparse, shape: [1000000, 64], stored: 250000}
    attributes: {input_dim: 1000000, output_dim: 64}

backward:
  uses: [data, weight]
  differentiable: [weight]
  zeros: {data: dense}
  otherwise: error
  bytes: total - weight.nbytes
  flops: out_grad.stored
