"""The storage type coo."""

from dataclasses import dataclass
from typing import Any, Self

from opconform.tensors.storage.interface import Array, Shape, Sparse, disorder, out_of_range


@dataclass(eq=False)
class Coo(Sparse):
    """Coordinates: the cell `[row[i], col[i]]` is `data[i]`. The cells are in row-major order, each once."""

    storage = "coo"
    index_names = ("row", "col")

    data: Array
    row: Array
    col: Array
    shape: Shape

    @classmethod
    def from_entries(cls, data: Array, rows: Array, columns: Array, shape: Shape, index_dtype: Any) -> Self:
        return cls(data, rows.astype(index_dtype), columns.astype(index_dtype), shape)

    @classmethod
    def footprint(cls, shape: Shape, block: Shape) -> int:
        return 1

    def places(self) -> tuple[Array, Array]:
        return self.row, self.col

    def pattern_defect(self, ordered: bool) -> str | None:
        row, col = self.row, self.col
        if len(row) != len(col):
            return f"row has {len(row)} entries, but col has {len(col)}"
        if ordered and (falls := row[1:] < row[:-1]).any():
            return disorder("row", row, int(falls.argmax()) + 1)
        if ordered and (unordered := (row[1:] == row[:-1]) & (col[1:] <= col[:-1])).any():
            at = int(unordered.argmax()) + 1
            return f"in row {row[at]}, {disorder('column', col, at)}"
        return out_of_range("row", row, self.shape[0]) or out_of_range("column", col, self.shape[1])
