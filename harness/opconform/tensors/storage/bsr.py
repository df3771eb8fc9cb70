"""The storage type bsr."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from opconform.tensors.storage.csr import compressed_defect, entry_rows, row_starts
from opconform.tensors.storage.interface import Array, Shape, Sparse


@dataclass(eq=False)
class Bsr(Sparse):
    """Block sparse rows: csr whose entries are dense blocks, so `data` has shape `(len(indices), *block)`.

    `indices` and `indptr` count blocks, and `shape` counts cells. Each cell of a stored block is stored.
    """

    storage = "bsr"
    index_names = ("indices", "indptr")
    entry_label = "block [{row}, {column}]"
    has_blocks = True

    data: Array
    indices: Array
    indptr: Array
    shape: Shape

    @classmethod
    def from_entries(cls, data: Array, rows: Array, columns: Array, shape: Shape, index_dtype: Any) -> Self:
        indptr = row_starts(rows, shape[0] // data.shape[1])
        return cls(data, columns.astype(index_dtype), indptr.astype(index_dtype), shape)

    @classmethod
    def grid(cls, shape: Shape, block: Shape) -> Shape:
        return shape[0] // block[0], shape[1] // block[1]

    @classmethod
    def entry_shape(cls, shape: Shape, block: Shape) -> Shape:
        return block

    @classmethod
    def footprint(cls, shape: Shape, block: Shape) -> int:
        return shape[0] // block[0] + block[0] * block[1]

    @classmethod
    def shape_defect(cls, shape: Shape, block: Shape) -> str | None:
        if problem := super().shape_defect(shape, block):
            return problem
        if len(block) != 2 or min(block) < 1:
            return f"a block has 2 axes, each of length 1 or more, not the shape {block}"
        if shape[0] % block[0] or shape[1] % block[1]:
            return f"blocks of {block[0]}×{block[1]} do not tile {shape[0]}×{shape[1]}"
        return None

    def places(self) -> tuple[Array, Array]:
        return entry_rows(self.indptr), self.indices

    def cells(self) -> tuple[Array, ...]:
        height, width = self.block
        rows, columns = (place.astype(np.int64)[:, None, None] for place in self.places())
        return rows * height + np.arange(height)[:, None], columns * width + np.arange(width)

    def pattern_defect(self, ordered: bool) -> str | None:
        grid = self.grid(self.shape, self.block)
        return compressed_defect(self.indices, self.indptr, grid, ordered, "block row", "block column")
