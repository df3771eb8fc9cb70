"""The two sparse containers. A dense tensor is a plain array."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
"""A NumPy array, a device's array, or the oracle's array with error bounds."""

Tensor: TypeAlias = Any
"""An `Array`, a `Csr` or a `RowSparse`."""

Shape: TypeAlias = tuple[int, ...]

STORAGE_TYPES = ("dense", "csr", "row_sparse")


@dataclass(eq=False)
class Csr:
    """Compressed sparse rows: row `i` stores `data[indptr[i]:indptr[i + 1]]` at those `indices`."""

    data: Array
    indices: Array
    indptr: Array
    shape: Shape

    @property
    def dtype(self) -> Any:
        return self.data.dtype

    def to_dense(self) -> Array:
        """The dense value of a host tensor."""
        dense = np.zeros_like(self.data, shape=self.shape, order="C")
        dense[stored_rows(self), self.indices] = self.data
        return dense


@dataclass(eq=False)
class RowSparse:
    """Whole rows: row `indices[i]` is `data[i]`, so `data` has shape `(len(indices), *shape[1:])`."""

    data: Array
    indices: Array
    shape: Shape

    @property
    def dtype(self) -> Any:
        return self.data.dtype

    def to_dense(self) -> Array:
        """The dense value of a host tensor."""
        dense = np.zeros_like(self.data, shape=self.shape, order="C")
        dense[self.indices] = self.data
        return dense


def stored_rows(tensor: Csr) -> Array:
    """The row of each stored entry."""
    return np.repeat(np.arange(tensor.shape[0]), np.diff(tensor.indptr))


def storage_of(tensor: Tensor) -> str:
    if isinstance(tensor, Csr):
        return "csr"
    return "row_sparse" if isinstance(tensor, RowSparse) else "dense"


def storage_name(name: str) -> str:
    """Our spelling of a storage type: MXNet calls dense `default`."""
    return "dense" if name == "default" else name


def is_sparse(tensor: Tensor) -> bool:
    return isinstance(tensor, Csr | RowSparse)


def values_of(tensor: Tensor) -> Array:
    return tensor.data if is_sparse(tensor) else tensor


def arrays_of(tensor: Tensor) -> tuple[Array, ...]:
    """The values, then the index arrays."""
    if isinstance(tensor, Csr):
        return tensor.data, tensor.indices, tensor.indptr
    return (tensor.data, tensor.indices) if isinstance(tensor, RowSparse) else (tensor,)


def with_arrays(tensor: Tensor, arrays: Sequence[Array]) -> Tensor:
    """The inverse of `arrays_of`."""
    return type(tensor)(*arrays, tensor.shape) if is_sparse(tensor) else arrays[0]


def with_values(tensor: Tensor, values: Array) -> Tensor:
    return with_arrays(tensor, (values, *arrays_of(tensor)[1:]))


def map_arrays(function: Callable[[Array], Array], tensor: Tensor) -> Tensor:
    return with_arrays(tensor, [function(array) for array in arrays_of(tensor)])
