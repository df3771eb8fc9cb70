extends: _zero_gradient
tags: [scalar, singular-at-zero]
description: >
  The result is 1 or 0 in the type of the data. Only `not_equal_scalar` holds for NaN. Floats are compared in the
  compute type, and integers with the exact scalar, which may be fractional or out of their range.
  Sparse data falls back if the comparison holds for 0.
attributes:
  scalar:
    type: scalar
    default: 1
    draw: [2, -2, 0, 1, 2.5, -0.5, 0.1, 300, 16777217, 9007199254740993, 9223372036854775808, .nan, .inf, -.inf]
