"""The steps that operators are made of: each launches a few kernels from the cuda directory."""
