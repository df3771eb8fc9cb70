extends: _unary
backward:
  doc: A copy of the output gradient, in its own storage type.
  reference: opconform_reference.identity:copy
  accuracy: {exact: true}
