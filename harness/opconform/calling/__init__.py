"""`opconform.call` and `opconform.grad`."""
