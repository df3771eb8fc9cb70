"""A small backend in NumPy.

opconform check where div_scalar --backend examples/my_backend.py
"""

from typing import Any

import numpy as np

from opconform import Backend, Csr

Array = np.ndarray[Any, Any]

backend = Backend("mine")


@backend.kernel("div_scalar", "csr", dtypes=["float32", "float64"])
def div_scalar(data: Csr, *, scalar: float) -> Csr:
    """Only the stored values are divided, so unstored cells stay zero even when the scalar is 0."""
    return Csr(data.data / scalar, data.indices, data.indptr, data.shape)


@backend.kernel("div_scalar.backward", "csr", dtypes=["float32", "float64"])
def div_scalar_backward(out_grad: Csr, *, scalar: float, wrt: tuple[int, ...]) -> tuple[Csr]:
    return (div_scalar(out_grad, scalar=scalar),)


@backend.kernel("where", "csr", "dense", "dense")
def where(
    condition: Csr, x: Array, y: Array, *, out: Array | None = None, req: str = "write"
) -> Array | None:
    """Taking `out` and `req` claims the write requests too."""
    if req == "null":
        return out
    true = condition.data != 0
    rows = np.repeat(np.arange(condition.shape[0]), np.diff(condition.indptr))[true]
    columns = condition.indices[true]
    picked = x[rows, columns]  # Read before anything is written: `out` may be x.
    out = np.empty(y.shape, y.dtype) if out is None else out
    out[...] = y
    out[rows, columns] = picked
    return out
