"""What makes a host tensor well formed and canonical."""

from numbers import Integral

import numpy as np

from opconform.tensors.containers import Array, Csr, RowSparse, Tensor, arrays_of, is_sparse


def defect(tensor: Tensor, ordered: bool = True) -> str | None:
    """The first broken invariant, in words, or None. Unless `ordered`, indices may be unsorted or repeat."""
    if isinstance(tensor, np.ndarray):
        return None
    if not is_sparse(tensor):
        return f"it is a {type(tensor).__name__}, not a numpy.ndarray, Csr or RowSparse"
    for name, array in zip(("data", "indices", "indptr"), arrays_of(tensor), strict=False):
        if not isinstance(array, np.ndarray):
            return f"{name} is a {type(array).__name__}, not an array"
        if name != "data" and array.dtype not in (np.int32, np.int64):
            return f"{name} is {array.dtype}, not int32 or int64"
        if name != "data" and array.ndim != 1:
            return f"{name} has {array.ndim} axes, not 1"
    shape = tensor.shape
    if not isinstance(shape, tuple | list) or not all(isinstance(n, Integral) and int(n) >= 0 for n in shape):
        return f"its shape {shape!r} is not a tuple of lengths"
    return (_csr_defect if isinstance(tensor, Csr) else _row_sparse_defect)(tensor, ordered)


def _csr_defect(tensor: Csr, ordered: bool) -> str | None:
    indptr, stored = tensor.indptr, len(tensor.indices)
    if len(tensor.shape) != 2:
        return f"a csr tensor has 2 axes, not {len(tensor.shape)}"
    if tensor.data.shape != (stored,):
        return f"data has shape {tensor.data.shape}, but there are {stored} indices"
    if len(indptr) != tensor.shape[0] + 1:
        return f"indptr has {len(indptr)} entries for {tensor.shape[0]} rows"
    if indptr[0] != 0:
        return f"indptr starts at {indptr[0]}, not 0"
    if (falls := indptr[1:] < indptr[:-1]).any():
        return f"indptr decreases at row {falls.argmax()}"
    if indptr[-1] != stored:
        return f"indptr ends at {indptr[-1]}, but {stored} entries are stored"
    disorder = np.zeros(stored + 1, bool)
    disorder[1:-1] = tensor.indices[1:] <= tensor.indices[:-1]
    disorder[indptr] = False
    if ordered and disorder.any():
        at = int(disorder.argmax())
        return f"in row {np.searchsorted(indptr, at, 'right') - 1}, {_disorder('column', tensor.indices, at)}"
    return _out_of_range("column", tensor.indices, tensor.shape[1])


def _row_sparse_defect(tensor: RowSparse, ordered: bool) -> str | None:
    if not tensor.shape:
        return "a row_sparse tensor has at least 1 axis"
    wanted = (len(tensor.indices), *map(int, tensor.shape[1:]))
    if tensor.data.shape != wanted:
        return f"data has shape {tensor.data.shape}, but its indices and shape call for {wanted}"
    if ordered and (disorder := tensor.indices[1:] <= tensor.indices[:-1]).any():
        return _disorder("row", tensor.indices, int(disorder.argmax()) + 1)
    return _out_of_range("row", tensor.indices, tensor.shape[0])


def _disorder(noun: str, indices: Array, at: int) -> str:
    if indices[at] == indices[at - 1]:
        return f"{noun} {indices[at]} is stored twice"
    return f"{noun} {indices[at]} comes after {noun} {indices[at - 1]}: indices must be sorted"


def _out_of_range(noun: str, indices: Array, length: int) -> str | None:
    for index in (int(indices.min()), int(indices.max())) if len(indices) else ():
        if not 0 <= index < length:
            return f"{noun} {index} is out of range for {length} {noun}s"
    return None
