format: 1
tags: [core, regression]
dtypes: {T: floats}
inputs:
  data: {doc: One row of predictions per sample.}
  label: {doc: "As many rows and as many elements as data, in any shape."}
attributes:
  grad_scale: {type: float, default: 1, doc: Scales the gradient only.}
shapes:
  - {data: "n *s", label: "n *s", output: "n *s"}
  - {data: "n *s", label: "n prod(s)", output: "n *s"}
  - {data: "n 1", label: "n", output: "n 1"}
  - {data: "n *s", label: "n *t", output: "n *s", when: prod(s) == prod(t)}
storage:
  - {in: [dense, dense], out: [dense]}
  - {in: [dense, csr], out: [dense]}
inplace: [data, label]
bytes: total - label.nbytes
workloads: &workloads
  csr:
    inputs: {data: {shape: [2048, 4096]}, label: {storage: csr, shape: [2048, 4096], stored: 83886}}
backward:
  uses: [output, label]
  differentiable: [data]
  zeros: {label: dense}
  storage:
    - {in: [any, dense, dense], out: [dense, ~]}
    - {in: [any, dense, csr], out: [dense, ~]}
  inplace: [out_grad, output, label]
  bytes: total - out_grad.nbytes
  flops: 2 * output.size
  workloads: *workloads
