"""Conversion between storage types, for host tensors."""

import math
from typing import Any

import numpy as np

from opconform.tensors.containers import (
    CONTAINERS,
    Array,
    Shape,
    Tensor,
    block_for,
    is_sparse,
    map_arrays,
    with_values,
)


def to_dense(tensor: Tensor) -> Array:
    return tensor.to_dense() if is_sparse(tensor) else tensor


def from_dense(dense: Array, storage: str, block: Shape = (), kept: Array | None = None) -> Tensor:
    """Store each entry that has a cell which is not zero, or else a cell that the mask `kept` marks."""
    if storage == "dense":
        return dense
    container, block = CONTAINERS[storage], block_for(storage, block)
    grid, extent = container.grid(dense.shape, block), container.extent(dense.shape, block)
    tiled = grid[0], extent[0], grid[1], math.prod(extent[1:])
    rows, columns = np.nonzero((dense != 0 if kept is None else kept).reshape(tiled).any(axis=(1, 3)))
    data = dense.reshape(tiled)[rows, :, columns].reshape(
        len(rows), *container.entry_shape(dense.shape, block)
    )
    return container.from_entries(data, rows, columns, dense.shape, np.int64)


def on_pattern(dense: Array, pattern: Tensor) -> Tensor:
    """Store exactly what the sparse tensor `pattern` stores."""
    return with_values(map_arrays(np.copy, pattern), dense[pattern.cells()])


def from_keys(
    storage: str, shape: Shape, block: Shape, keys: Array, values: Array, index_dtype: Any
) -> Tensor:
    """Build a sparse tensor from its entries' sorted flat positions in the grid, and flat values."""
    container = CONTAINERS[storage]
    data = values.reshape(len(keys), *container.entry_shape(shape, block))
    rows, columns = np.divmod(keys, max(container.grid(shape, block)[1], 1))
    return container.from_entries(data, rows, columns, shape, index_dtype)


def zeros(storage: str, shape: Shape, dtype: str, block: Shape = ()) -> Tensor:
    if storage == "dense":
        return np.zeros(shape, dtype)
    nothing = np.zeros(0, np.int64)
    return from_keys(storage, shape, block_for(storage, block), nothing, np.zeros(0, dtype), np.int64)


def with_storage(matrix: Tensor, storage: str, block: Shape = ()) -> Tensor:
    """A sparse matrix in another sparse storage type or block shape. Every stored cell stays stored."""
    container, block = CONTAINERS[storage], block_for(storage, block)
    height, width = matrix.extent(matrix.shape, matrix.block)
    down, across = (place.astype(np.int64)[:, None, None] for place in matrix.places())
    cells = np.broadcast_arrays(down * height + np.arange(height)[:, None], across * width + np.arange(width))
    extent = container.extent(matrix.shape, block)
    (rows, down), (columns, across) = (
        np.divmod(axis.ravel(), max(length, 1)) for axis, length in zip(cells, extent, strict=True)
    )
    keys, entries = np.unique(rows * container.grid(matrix.shape, block)[1] + columns, return_inverse=True)
    values = np.zeros((len(keys), *extent), matrix.dtype)
    values[entries, down, across] = matrix.data.ravel()
    return from_keys(storage, matrix.shape, block, keys, values, np.int64)
