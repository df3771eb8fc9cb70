"""The storage type csr."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from opconform.tensors.storage.interface import Array, Shape, Sparse, disorder, out_of_range


@dataclass(eq=False)
class Csr(Sparse):
    """Compressed sparse rows: row `i` stores `data[indptr[i]:indptr[i + 1]]` at those `indices`."""

    storage = "csr"
    index_names = ("indices", "indptr")
    is_in_any = True

    data: Array
    indices: Array
    indptr: Array
    shape: Shape

    @classmethod
    def from_entries(cls, data: Array, rows: Array, columns: Array, shape: Shape, index_dtype: Any) -> Self:
        return cls(data, columns.astype(index_dtype), row_starts(rows, shape[0]).astype(index_dtype), shape)

    @classmethod
    def footprint(cls, shape: Shape, block: Shape) -> int:
        return shape[0]

    def places(self) -> tuple[Array, Array]:
        return entry_rows(self.indptr), self.indices

    def places_between(self, top: int, bottom: int) -> tuple[slice, Array, Array]:
        entries = slice(self.indptr[top], self.indptr[bottom])
        return entries, entry_rows(self.indptr[top : bottom + 1]), self.indices[entries]

    def pattern_defect(self, ordered: bool) -> str | None:
        return compressed_defect(self.indices, self.indptr, self.shape, ordered, "row", "column")


def row_starts(rows: Array, count: int) -> Array:
    """The `indptr` of entries that lie in these sorted rows."""
    return np.searchsorted(rows, np.arange(count + 1))


def entry_rows(indptr: Array) -> Array:
    return np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))


def compressed_defect(
    indices: Array, indptr: Array, grid: Shape, ordered: bool, row: str, column: str
) -> str | None:
    """`row` and `column` are the nouns for the message."""
    stored = len(indices)
    if len(indptr) != grid[0] + 1:
        return f"indptr has {len(indptr)} entries for {grid[0]} {row}s"
    if indptr[0] != 0:
        return f"indptr starts at {indptr[0]}, not 0"
    if np.count_nonzero(falls := indptr[1:] < indptr[:-1]):
        return f"indptr decreases at {row} {falls.argmax()}"
    if indptr[-1] != stored:
        return f"indptr ends at {indptr[-1]}, but {stored} entries are stored"
    unordered = np.zeros(stored + 1, bool)
    np.less_equal(indices[1:], indices[:-1], unordered[1:-1])
    unordered.put(indptr, False)
    if ordered and np.count_nonzero(unordered):
        at = int(unordered.argmax())
        return f"in {row} {np.searchsorted(indptr, at, 'right') - 1}, {disorder(column, indices, at)}"
    return out_of_range(column, indices, grid[1])
