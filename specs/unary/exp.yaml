name: exp
extends: _dense_only
aliases: [_sparse_exp]
summary: The exponential.
reference: opconform_reference.unary:exp
backward:
  doc: "`out_grad · output`, on what the output gradient stores."
  reference: opconform_reference.unary:exp_backward
  uses: [output]
  inplace: [out_grad, output]
  storage:
    - {in: [dense, dense], out: [dense]}
    - {in: [csr|row_sparse, dense], out: [out_grad], pattern: same, densify: finite}
examples:
  - inputs: {data: [0, 1]}
    outputs: {output: [1, 2.7182818]}
    out_grad: [2, 2]
    gradients: {data: [2, 5.4365637]}
