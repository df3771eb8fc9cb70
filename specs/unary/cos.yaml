name: cos
extends: _even
aliases: [_sparse_cos]
summary: The cosine of an angle in radians.
reference: opconform_reference.unary:cos
backward:
  doc: "`−out_grad · sin(data)`."
  reference: opconform_reference.unary:cos_backward
examples:
  - inputs: {data: [0, 1]}
    outputs: {output: [1, 0.54030231]}
    out_grad: [2, 2]
    gradients: {data: [0, -1.682942]}
