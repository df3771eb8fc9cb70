"""What makes a host tensor well formed and canonical."""

from numbers import Integral

import numpy as np

from opconform.tensors.containers import CONTAINERS, Tensor, is_sparse

_INDEX_DTYPES = frozenset({np.dtype(np.int32), np.dtype(np.int64)})
_WHOLE, _SEQUENCES = (int, Integral), (tuple, list)


def _is_length(number: object) -> bool:
    return isinstance(number, _WHOLE) and int(number) >= 0


def defect(tensor: Tensor, ordered: bool = True) -> str | None:
    """The first broken invariant, in words, or None. Unless `ordered`, indices may be unsorted or repeat."""
    if isinstance(tensor, np.ndarray):
        return None
    if not is_sparse(tensor):
        *others, last = (container.__name__ for container in CONTAINERS.values())
        return f"it is a {type(tensor).__name__}, not a numpy.ndarray, {', '.join(others)} or {last}"
    if not isinstance(tensor.data, np.ndarray):
        return f"data is a {type(tensor.data).__name__}, not an array"
    for name in tensor.index_names:
        if not isinstance(array := getattr(tensor, name), np.ndarray):
            return f"{name} is a {type(array).__name__}, not an array"
        if array.dtype not in _INDEX_DTYPES:
            return f"{name} is {array.dtype}, not int32 or int64"
        if array.ndim != 1:
            return f"{name} has {array.ndim} axes, not 1"
    shape = tensor.shape
    if not isinstance(shape, _SEQUENCES) or not all(map(_is_length, shape)):
        return f"its shape {shape!r} is not a tuple of lengths"
    if problem := tensor.shape_defect(shape := tuple(map(int, shape)), tensor.block):
        return str(problem)
    wanted = (len(getattr(tensor, tensor.index_names[0])), *tensor.entry_shape(shape, tensor.block))
    if tensor.data.shape != wanted:
        return f"data has shape {tensor.data.shape}, but its indices and shape call for {wanted}"
    found: str | None = tensor.pattern_defect(ordered)
    return found
