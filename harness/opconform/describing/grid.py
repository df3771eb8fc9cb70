"""A tensor as a small table of text, for the results."""

import math
from collections.abc import Sequence

from opconform.results.model import Grid, Role
from opconform.tensors.containers import Array, Tensor, block_of, is_sparse, storage_of, values_of
from opconform.tensors.dtypes import dtype_name
from opconform.tensors.entries import coordinates, stored_at
from opconform.tensors.records import shortest
from opconform.tensors.text import block_text

Index = Sequence[int]

_MOST_ROWS = 8
_MOST_COLUMNS = 8


def grid_of(
    name: str, tensor: Tensor, role: Role = "given", wrong: Tensor | None = None, notes: Sequence[str] = ()
) -> Grid:
    """The last axis runs across and the others down. A large tensor is cut to the part that matters.

    `wrong` is a verdict's. It says what to mark in a result, and where to look in any tensor of its shape.
    """
    shape = tuple(map(int, tensor.shape))
    if wrong is not None and tuple(wrong.shape) != shape:
        wrong = None
    rows, columns = _window(shape, _focus(tensor, wrong))
    indices = [[(*row, column)[: len(shape)] for column in columns] for row in rows]
    marked = wrong is not None and role != "given"
    return Grid(
        name=name,
        role=role,
        storage=storage_of(tensor),
        dtype=dtype_name(tensor.dtype),
        shape=list(shape),
        notes=[*filter(None, [block_text(block_of(tensor)).strip()]), *notes],
        rows=[list(row) for row in rows],
        columns=list(columns),
        cells=[list(map(_text, stored_at(tensor, row))) for row in indices],
        wrong=[
            (down, across)
            for down, row in enumerate(indices if marked else [])
            for across, found in enumerate(stored_at(wrong, row))
            if found.any()
        ],
    )


def _focus(tensor: Tensor, wrong: Tensor | None) -> Index:
    if wrong is not None and values_of(wrong).size:
        return coordinates(wrong, int(values_of(wrong).argmax()))
    if is_sparse(tensor) and tensor.data.size:
        return coordinates(tensor, 0)
    return (0,) * len(tensor.shape)


def _window(shape: Index, focus: Index) -> tuple[list[Index], range]:
    if 0 in shape:
        return [], range(0)
    leading, flat = shape[:-1], 0
    for length, at in zip(leading, focus, strict=False):
        flat = flat * length + at
    rows = [_unravelled(row, leading) for row in _around(flat, math.prod(leading), _MOST_ROWS)]
    return rows, _around(focus[-1], shape[-1], _MOST_COLUMNS) if shape else range(1)


def _around(centre: int, length: int, most: int) -> range:
    start = max(0, min(centre - most // 2, length - most))
    return range(start, min(start + most, length))


def _unravelled(flat: int, shape: Index) -> Index:
    """NumPy's own refuses the huge shapes of sparse tensors."""
    return [flat // math.prod(shape[axis + 1 :]) % length for axis, length in enumerate(shape)]


def _text(found: Array) -> str | None:
    return repr(shortest(found)[0]).removesuffix(".0") if found.size else None
