"""Judging many backend files for one operator, as a loop that generates kernels does."""
