"""What every sparse storage type provides.

A sparse tensor is a list of entries. Entry `i` is `data[i]`, which is one value, a row or a block, and it
lies at one place of a two-dimensional grid that covers the tensor. In a canonical tensor the entries are in
row-major order, and no place occurs twice. Drawing, shrinking, conversion, judging and files are all written
in these terms, so they need no change for a new storage type.
"""

import math
from abc import abstractmethod
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

Array: TypeAlias = Any
"""A NumPy array, a device's array, or the oracle's array with error bounds."""

Shape: TypeAlias = tuple[int, ...]


class Sparse:
    """A subclass is a dataclass with the fields `data`, then its index arrays, then `shape`.

    The defaults here are those of a matrix whose entries are single values. The methods take host arrays.
    """

    storage: ClassVar[str]
    """Its name in specs, claims and files."""
    index_names: ClassVar[tuple[str, ...]]
    """The fields that hold its index arrays. The first has one element for each entry."""
    entry_label: ClassVar[str] = "[{row}, {column}]"
    """How a message names the entry at a place of the grid."""
    is_matrix: ClassVar[bool] = True
    """If not, it takes any number of axes from one up, and only the first is sparse."""
    has_blocks: ClassVar[bool] = False
    """Whether each tensor has a block shape of its own choosing. If not, `block` is always `()`."""
    is_in_any: ClassVar[bool] = False
    """Whether the word `any` covers it. Kernels that claim `any` were not written for a new type."""

    data: Array
    shape: Shape

    @classmethod
    @abstractmethod
    def from_entries(cls, data: Array, rows: Array, columns: Array, shape: Shape, index_dtype: Any) -> Self:
        """The tensor with these entries at these places of the grid. The rows must be in order."""

    @abstractmethod
    def places(self) -> tuple[Array, Array]:
        """The row and the column of each entry in the grid."""

    def places_between(self, top: int, bottom: int) -> tuple[slice, Array, Array]:
        """The entries in these rows of the grid, and their places, with the rows counted from `top`."""
        rows, columns = self.places()
        entries = slice(*np.searchsorted(rows, np.array([top, bottom], np.int64)))
        return entries, rows[entries] - top, columns[entries]

    @abstractmethod
    def pattern_defect(self, ordered: bool) -> str | None:
        """What is wrong with the indices, in words. The arrays' types and `data.shape` have been checked."""

    @classmethod
    def grid(cls, shape: Shape, block: Shape) -> Shape:
        """The numbers of rows and columns in the grid."""
        return shape

    @classmethod
    def entry_shape(cls, shape: Shape, block: Shape) -> Shape:
        return ()

    @classmethod
    @abstractmethod
    def footprint(cls, shape: Shape, block: Shape) -> int:
        """About how many elements a tensor takes if it stores a single entry."""

    def cells(self) -> tuple[Array, ...]:
        """The index that picks `data` out of the dense tensor."""
        return self.places()

    @classmethod
    def shape_defect(cls, shape: Shape, block: Shape) -> str | None:
        """Why no tensor of this type has this shape and block shape."""
        if cls.is_matrix and len(shape) != 2:
            return f"a {cls.storage} tensor has 2 axes, not {len(shape)}"
        return None if shape else f"a {cls.storage} tensor has at least 1 axis"

    @classmethod
    def extent(cls, shape: Shape, block: Shape) -> Shape:
        """The length of one entry along each axis of the tensor."""
        entry = cls.entry_shape(shape, block)
        return (1,) * (len(shape) - len(entry)) + entry

    @classmethod
    def entry_size(cls, shape: Shape, block: Shape) -> int:
        return math.prod(cls.entry_shape(shape, block))

    @property
    def block(self) -> Shape:
        return tuple(self.data.shape[1:]) if self.has_blocks else ()

    @property
    def dtype(self) -> Any:
        return self.data.dtype

    def to_dense(self) -> Array:
        """The dense value of a host tensor."""
        dense = np.zeros_like(self.data, shape=self.shape, order="C")
        dense[self.cells()] = self.data
        return dense


def disorder(noun: str, indices: Array, at: int) -> str:
    """The message for an index that is not greater than the one before it."""
    if indices[at] == indices[at - 1]:
        return f"{noun} {indices[at]} is stored twice"
    return f"{noun} {indices[at]} comes after {noun} {indices[at - 1]}: indices must be sorted"


def out_of_range(noun: str, indices: Array, length: int) -> str | None:
    # On a short array, argmin takes a fraction of the time of min.
    for index in (indices.item(indices.argmin()), indices.item(indices.argmax())) if len(indices) else ():
        if not 0 <= index < length:
            return f"{noun} {index} is out of range for {length} {noun}s"
    return None
