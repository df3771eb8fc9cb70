"""The tensors of a spec's worked examples: nested lists, or `{csr: …}` with `~` for what is unstored."""

from typing import Any

import numpy as np

from opconform.tensors.containers import RowSparse, Tensor
from opconform.tensors.convert import csr_from_cells


def literal_tensor(literal: Any, dtype: str) -> Tensor:
    if not isinstance(literal, dict):
        return np.array(literal, dtype)
    ((storage, rows),) = literal.items()
    if storage == "csr":
        cells = np.array(rows, object)
        stored = np.nonzero([[cell is not None for cell in row] for row in rows])
        return csr_from_cells(cells[stored].astype(dtype), stored[0], stored[1], cells.shape)
    indices = np.flatnonzero([row is not None for row in rows])
    data = np.array([rows[index] for index in indices], dtype)
    return RowSparse(data, indices, (len(rows), *data.shape[1:]))
