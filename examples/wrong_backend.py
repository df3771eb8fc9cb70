"""A kernel that `allclose` passes, to show what a failure looks like.

opconform check where --backend examples/wrong_backend.py
"""

from typing import Any

import numpy as np

from opconform import Backend, Csr

Array = np.ndarray[Any, Any]

backend = Backend("wrong")


@backend.kernel("where", "csr", "dense", "dense")
def where(
    condition: Csr, x: Array, y: Array, *, out: Array | None = None, req: str = "write"
) -> Array | None:
    if req == "null":
        return out
    out = np.empty(y.shape, y.dtype) if out is None else out
    out[...] = y  # If `out` is x, x is now lost.
    np.copyto(out, x, where=condition.to_dense() != 0)
    return out
