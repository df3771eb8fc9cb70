"""The tensors of a spec's worked examples: nested lists, or `{csr: …}` with `~` for what is unstored."""

from typing import Any

import numpy as np

from opconform.tensors.containers import CONTAINERS, Tensor, shape_defect, with_values
from opconform.tensors.convert import from_dense


def literal_tensor(literal: Any, dtype: str) -> Tensor:
    """Raises ValueError, TypeError or OverflowError if the literal is no tensor."""
    if not isinstance(literal, dict):
        return np.array(literal, dtype)
    (storage,) = set(literal) - {"block"}
    if storage not in CONTAINERS:
        raise ValueError(f"unknown storage type '{storage}'")
    rows, block = literal[storage], tuple(literal.get("block", ()))
    # A single `~` may stand for a whole row.
    unstored = np.full(next((np.shape(row) for row in rows if row is not None), ()), None).tolist()
    cells = np.array([unstored if row is None else row for row in rows], object)
    if problem := shape_defect(storage, cells.shape, block):
        raise ValueError(problem)
    tensor = from_dense(cells, storage, block, kept=np.not_equal(cells, np.array(None)))
    if None in tensor.data:
        raise ValueError("a row or a block is stored only in part")
    return with_values(tensor, tensor.data.astype(dtype))
