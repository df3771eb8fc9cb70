"""The storage type row_sparse."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from opconform.tensors.storage.interface import Array, Shape, Sparse, disorder, out_of_range


@dataclass(eq=False)
class RowSparse(Sparse):
    """Whole rows: row `indices[i]` is `data[i]`, so `data` has shape `(len(indices), *shape[1:])`."""

    storage = "row_sparse"
    index_names = ("indices",)
    entry_label = "row {row}"
    is_matrix = False
    is_in_any = True

    data: Array
    indices: Array
    shape: Shape

    @classmethod
    def from_entries(cls, data: Array, rows: Array, columns: Array, shape: Shape, index_dtype: Any) -> Self:
        return cls(data, rows.astype(index_dtype), shape)

    @classmethod
    def grid(cls, shape: Shape, block: Shape) -> Shape:
        return shape[0], 1

    @classmethod
    def entry_shape(cls, shape: Shape, block: Shape) -> Shape:
        return tuple(shape[1:])

    @classmethod
    def footprint(cls, shape: Shape, block: Shape) -> int:
        return cls.entry_size(shape, block)

    def places(self) -> tuple[Array, Array]:
        return self.indices, np.zeros_like(self.indices)

    def cells(self) -> tuple[Array, ...]:
        return (self.indices,)

    def pattern_defect(self, ordered: bool) -> str | None:
        if ordered and (unordered := self.indices[1:] <= self.indices[:-1]).any():
            return disorder("row", self.indices, int(unordered.argmax()) + 1)
        return out_of_range("row", self.indices, self.shape[0])
