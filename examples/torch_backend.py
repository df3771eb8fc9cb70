"""A small backend in torch. Add device="cuda" to run the same kernels on a GPU.

opconform check where div_scalar --backend examples/torch_backend.py
"""

import torch

from opconform import Backend, Csr

backend = Backend("my-torch", arrays="torch")

FLOATS = [torch.float32, torch.float64, torch.float16, torch.bfloat16]


@backend.kernel("div_scalar", "csr", dtypes=FLOATS)
def div_scalar(data: Csr, *, scalar: float) -> Csr:
    """The three arrays of a Csr are torch tensors too."""
    return Csr(data.data / scalar, data.indices, data.indptr, data.shape)


@backend.kernel("where", "dense", "dense", "dense", requests=["write", "inplace"])
def where(
    condition: torch.Tensor,
    x: torch.Tensor,
    y: torch.Tensor,
    *,
    out: torch.Tensor | None = None,
    req: str = "write",
) -> torch.Tensor:
    """A 1-D condition picks along the first axis, whereas torch would broadcast it along the last."""
    mask = condition.bool().reshape(condition.shape + (1,) * (x.ndim - condition.ndim))
    return torch.where(mask, x, y, out=out)
