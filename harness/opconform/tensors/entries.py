"""Finding, reordering and removing the entries of a host tensor, whatever its storage type."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from opconform.errors import OperatorError
from opconform.tensors.containers import (
    Array,
    Shape,
    Tensor,
    arrays_of,
    index_dtype_of,
    is_sparse,
    with_arrays,
)
from opconform.tensors.dtypes import cast, compute_dtype
from opconform.tensors.storage.interface import Sparse


def stored_keys(tensor: Sparse) -> Array:
    """Each entry's flat position in the grid. In a canonical tensor they increase."""
    (rows, columns), grid = tensor.places(), tensor.grid(tensor.shape, tensor.block)
    return rows.astype(object if math.prod(grid) >= 2**63 else np.int64) * grid[1] + columns


def places_among(keys: Array, others: Array) -> tuple[Array, Array]:
    """Where each key lies among sorted others, and whether it is one. `np.isin` takes many times as long."""
    places = np.searchsorted(others, keys)
    return places, np.append(others, -1)[places] == keys


def coordinates(tensor: Tensor, position: int) -> Sequence[int]:
    """Where in the tensor its `position`-th stored value lies."""
    if not is_sparse(tensor):
        return tuple(map(int, np.unravel_index(position, tensor.shape)))
    extent = tensor.extent(tensor.shape, tensor.block)
    entry, *inside = map(int, np.unravel_index(position, (len(tensor.data), *extent)))
    place = [int(axis[entry]) for axis in tensor.places()] + [0] * len(extent)
    return tuple(start * length + at for start, length, at in zip(place, extent, inside, strict=False))


def stored_at(tensor: Tensor, indices: Sequence[Sequence[int]]) -> list[Array]:
    """For each index, an array with the value that is stored there, or an empty one."""
    if not is_sparse(tensor):
        return [np.reshape(tensor[tuple(index)], 1) for index in indices]
    extent, (rows, columns) = tensor.extent(tensor.shape, tensor.block), tensor.places()
    data, found = tensor.data.reshape(len(rows), *extent), []
    for index in indices:
        (row, column, *_), inside = zip(*map(divmod, (*index, 0), (*extent, 1)), strict=True)
        found.append(data[(rows == row) & (columns == column), *inside[:-1]])
    return found


def _with_entries(tensor: Sparse, data: Array, rows: Array, columns: Array) -> Sparse:
    return tensor.from_entries(data, rows, columns, tensor.shape, index_dtype_of(tensor))


def only_entries(tensor: Sparse, chosen: Array) -> Sparse:
    """`chosen` is a mask over the entries, or a list of their positions."""
    return _with_entries(tensor, *(array[chosen] for array in (tensor.data, *tensor.places())))


def in_order(tensor: Sparse) -> Sparse:
    """The same entries in row-major order. Those that share a place stay."""
    return only_entries(tensor, np.lexsort(tensor.places()[::-1]))


def summed(tensor: Sparse) -> Sparse:
    """The tensor with each run of entries that share a place replaced by their sum."""
    keys, (rows, columns) = stored_keys(tensor), tensor.places()
    first = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
    if len(first) == len(keys):
        return tensor
    wide = cast(tensor.data, compute_dtype(tensor.dtype))
    with np.errstate(all="ignore"):
        sums = cast(np.add.reduceat(wide, first, dtype=wide.dtype), tensor.dtype)
    return _with_entries(tensor, sums, rows[first], columns[first])


def mirrored(tensor: Sparse) -> Sparse:
    """The same values on the pattern turned by half a circle, in arrays of the same types and sizes."""
    pairs = zip(tensor.grid(tensor.shape, tensor.block), tensor.places(), strict=True)
    turned = _with_entries(tensor, tensor.data, *(n - 1 - place[::-1].astype(np.int64) for n, place in pairs))
    arrays = zip(arrays_of(turned), arrays_of(tensor), strict=True)
    result: Sparse = with_arrays(tensor, [new.astype(old.dtype, copy=False) for new, old in arrays])
    return result


def rolled(tensor: Sparse, shift: int) -> Sparse:
    """The tensor with the last `shift` rows of its grid moved to the front."""
    (rows, columns), height = tensor.places(), tensor.grid(tensor.shape, tensor.block)[0]
    moved = int(np.count_nonzero(rows >= height - shift))
    arrays = tensor.data, (rows.astype(np.int64) + shift) % max(height, 1), columns
    return _with_entries(tensor, *(np.roll(array, moved, 0) for array in arrays))


def slices_of(tensor: Tensor, axis: int, edges: Sequence[int]) -> Iterator[Tensor]:
    """What lies between each two edges of an axis. A sparse matrix is cut only between its grid's rows."""
    if not is_sparse(tensor):
        yield from (tensor[(slice(None),) * axis + (slice(*ends),)] for ends in pairwise(edges))
        return
    if axis:  # Each entry spans the whole axis.
        for data in slices_of(tensor.data, axis, edges):
            yield with_arrays(tensor, (data, *arrays_of(tensor)[1:]), (tensor.shape[0], *data.shape[1:]))
        return
    height = tensor.extent(tensor.shape, tensor.block)[0]
    for top, bottom in pairwise(edges):
        entries, rows, columns = tensor.places_between(top // height, bottom // height)
        shape = (bottom - top, *tensor.shape[1:])
        yield tensor.from_entries(tensor.data[entries], rows, columns, shape, index_dtype_of(tensor))


def without_slices(tensor: Tensor, axis: int, start: int, stop: int) -> Tensor:
    """Remove positions `start` to `stop` of an axis. Raises `OperatorError` if that would break up blocks."""
    if not is_sparse(tensor):
        return np.delete(tensor, slice(start, stop), axis)
    shape: Shape = tuple(length - (stop - start) * (at == axis) for at, length in enumerate(tensor.shape))
    step, inner_axis = tensor.extent(tensor.shape, tensor.block)[axis], axis - len(shape)
    if axis and not tensor.is_matrix:  # Each entry spans the whole axis.
        data = np.delete(tensor.data, slice(start, stop), inner_axis)
        return with_arrays(tensor, (data, *arrays_of(tensor)[1:]), shape)
    if start % step or stop % step:
        raise OperatorError("no such tensor")
    places, start, stop = [place.astype(np.int64) for place in tensor.places()], start // step, stop // step
    kept = (places[axis] < start) | (places[axis] >= stop)
    places[axis] -= (stop - start) * (places[axis] >= stop)
    return tensor.from_entries(tensor.data[kept], *(at[kept] for at in places), shape, index_dtype_of(tensor))
