"""Dense, csr and row_sparse tensors: containers, invariants, conversion and text."""
