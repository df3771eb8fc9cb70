extends: _input_to_output
description: >
  A float is rounded to the nearest, and truncated on its way to an integer. An integer wraps. For a result of
  16 bits or more, an element is not judged if rounding first to a wider float would change it.
attributes:
  saturate:
    type: bool
    default: true
    doc: Whether an 8-bit float stops at its largest number. Cases turn it off for no other type.
  round_mode:
    type: choice
    choices: [up, down, nearest]
    default: up
    draw: [up]
    doc: It concerns only float8e8m0, which is not covered.
assumes: [A float that becomes an integer lies in that integer's range.]
accuracy: {exact: true, signed_zeros: true}
