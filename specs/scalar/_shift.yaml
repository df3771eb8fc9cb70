# Adding or subtracting a scalar.
extends: _copied_gradient
tags: [scalar]
attributes:
  scalar: {type: scalar, default: 1}
requires:
  - {holds: "fits(scalar, dtype)", error: "an integer tensor needs a whole scalar that its type can hold"}
