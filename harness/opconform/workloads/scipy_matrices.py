"""Canonical csr tensors from sparse matrices in the layouts that SciPy knows."""

from typing import Any

from opconform.errors import InputError
from opconform.tensors.containers import Array, Csr, Shape, Tensor, with_values
from opconform.tensors.dtypes import cast, compute_dtype


def from_scipy(matrix: Any) -> Csr:
    """Stored zeros are kept, and repeated entries are summed."""
    if matrix.ndim != 2:
        raise InputError(f"a sparse matrix must have 2 axes, not {matrix.ndim}")
    if hasattr(matrix, "check_format"):  # SciPy's conversions trust the indices.
        matrix.check_format(full_check=True)
    matrix = matrix.tocsr()
    matrix.sum_duplicates()
    return Csr(matrix.data, matrix.indices, matrix.indptr, tuple(map(int, matrix.shape)))


def from_parts(layout: str, values: Array, indices: tuple[Array, ...], shape: Shape) -> Tensor:
    """`layout` is `csr`, `csc` or `coo`, and `indices` is what follows the values in SciPy's constructor."""
    import scipy.sparse

    widened = cast(values, compute_dtype(values.dtype))  # SciPy has no 16-bit floats.
    tensor = from_scipy(getattr(scipy.sparse, f"{layout}_array")((widened, *indices), shape))
    return with_values(tensor, cast(tensor.data, values.dtype))
