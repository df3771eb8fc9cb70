"""The host code of the built-in operators. Importing a family registers its kernels."""

from opconform_cupy.operators import binary, identity, indexing, linalg, reduce, regression, scalar
from opconform_cupy.operators.registry import kernels

__all__ = ["binary", "identity", "indexing", "kernels", "linalg", "reduce", "regression", "scalar"]
