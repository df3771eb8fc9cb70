"""Tensors as text for people, and as Python source."""

import math
from typing import Any

import numpy as np

from opconform.tensors.containers import (
    Array,
    Shape,
    Tensor,
    arrays_of,
    block_of,
    is_sparse,
    storage_of,
    values_of,
    with_values,
)
from opconform.tensors.convert import to_dense
from opconform.tensors.entries import coordinates
from opconform.tensors.records import shortest

_MOST_CELLS = 48
_MOST_LISTED = 6


def shape_text(shape: Shape) -> str:
    return "×".join(map(str, shape)) or "()"


def block_text(block: Shape) -> str:
    """What follows a shape, if the tensor has blocks."""
    return f" in {shape_text(block)} blocks" if block else ""


def tensor_text(tensor: Tensor) -> str:
    """The tensor on one line. An unstored cell is a dot, so that it differs from a stored zero."""
    values, shape = values_of(tensor), tuple(tensor.shape)
    heading = (
        f"{storage_of(tensor)} {shape_text(shape)}{block_text(block_of(tensor))}  "
        if is_sparse(tensor)
        else ""
    )
    if 0 in shape:
        return f"{heading or shape_text(shape) + '  '}[]"
    if math.prod(shape) <= _MOST_CELLS:
        words = np.array([_number(value) for value in shortest(values)], object).reshape(values.shape)
        return heading + _nested(to_dense(with_values(tensor, words)).tolist())
    listed = [_number(value) for value in shortest(values.ravel()[:_MOST_LISTED])]
    more = ["…"] * (values.size > _MOST_LISTED)
    if not is_sparse(tensor):
        return f"{shape_text(shape)}  [{', '.join(_past_leading_run(values.ravel()) or listed + more)}]"
    cells = [f"{list(coordinates(tensor, at))}: {word}" for at, word in enumerate(listed)]
    return f"{heading}{values.size} stored {{{', '.join(cells + more)}}}"


def _past_leading_run(flat: Array) -> list[str]:
    """The words for values that start with a long run of one number, lest they seem to be all that number."""
    run = int(np.argmax(flat != flat[0] if flat[0] == flat[0] else flat == flat))
    if run < _MOST_LISTED:
        return []
    first, *rest = map(_number, shortest(flat[run - 1 : run + 3]))
    return [f"{first} ({run:,} times)", *rest, *["…"] * (flat.size > run + 3)]


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")


def _nested(cells: Any) -> str:
    if isinstance(cells, list):
        return f"[{', '.join(map(_nested, cells))}]"
    return cells if isinstance(cells, str) else "·"


def tensor_source(tensor: Tensor) -> str:
    """An expression that rebuilds the tensor, given the names np, nan, inf and that of its container."""
    arrays = [_array_source(array) for array in arrays_of(tensor)]
    if not is_sparse(tensor):
        return arrays[0]
    return f"{type(tensor).__name__}({', '.join(arrays)}, {tuple(tensor.shape)})"


def _array_source(array: Array) -> str:
    if array.size == 0:
        return f"np.zeros({array.shape}, '{array.dtype}')"
    numbers = shortest(array)
    if array.size > _MOST_CELLS and len(set(map(repr, numbers))) == 1:
        return f"np.full({array.shape}, {numbers[0]!r}, '{array.dtype}')"
    return f"np.array({np.array(numbers, object).reshape(array.shape).tolist()!r}, '{array.dtype}')"
