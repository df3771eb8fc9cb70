"""The steps that torch.optim shares with the specs, through its functional interface."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.optim._functional import sparse_adam
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from opconform_libraries.torch.registry import FLOATS, OVERWRITING, kernel
from opconform_libraries.torch.tensors import Tensor

_PLAIN = "rescale_grad == 1 and clip_gradient < 0"
_NO_WEIGHT_DECAY = f"{_PLAIN} and wd == 0"
_VALID_BETAS = "0 <= beta1 < 1 and 0 <= beta2 < 1"
# The spec has no bias correction, and by this step torch's has worn off.
_LATE_STEP = 10**9


def _updated(old: Sequence[Tensor], outs: Sequence[Tensor] | None) -> list[Tensor]:
    """The tensors to step in place, which is the only way that torch does it."""
    return [
        tensor.clone() if out is None else out.copy_(tensor)
        for tensor, out in zip(old, outs or [None] * len(old), strict=True)
    ]


def _is_fusable(*tensors: Tensor) -> bool:
    return all(not tensor.is_sparse and tensor.is_contiguous() for tensor in tensors)


@kernel("sgd_update", "dense", "dense", out=True, dtypes=FLOATS, when=_PLAIN)
@kernel("sgd_update", "dense", "row_sparse", out=True, dtypes=FLOATS, when=_NO_WEIGHT_DECAY)
def sgd_update(weight: Tensor, grad: Tensor, *, lr: float, wd: float, out: Tensor, **_: Any) -> Tensor:
    (new,) = _updated([weight], [out])
    plain = {"momentum": 0, "dampening": 0, "nesterov": False, "maximize": False}
    sgd([new], [grad], [None], grad.is_sparse, fused=_is_fusable(new, grad), lr=lr, weight_decay=wd, **plain)
    return new


@kernel(
    "adam_update",
    "dense",
    "dense",
    "dense",
    "dense",
    dtypes=FLOATS,
    requests=OVERWRITING,
    when=f"{_PLAIN} and {_VALID_BETAS}",
)
@kernel(
    *("adam_update", "dense", "row_sparse", "dense", "dense"),
    dtypes=FLOATS,
    requests=OVERWRITING,
    when=f"{_NO_WEIGHT_DECAY} and {_VALID_BETAS} and lazy_update",
)
def adam_update(
    weight: Tensor, grad: Tensor, *states: Tensor, out: Sequence[Tensor] | None, req: Any, **step: Any
) -> list[Tensor]:
    new = _updated([weight, *states], out)
    tensors = [[tensor] for tensor in (new[0], grad, *new[1:])]
    options = {name: step[name] for name in ("lr", "beta1", "beta2")} | {
        "eps": step["epsilon"],
        "maximize": False,
    }
    if grad.is_sparse:
        sparse_adam(*tensors, [_LATE_STEP], **options)
    else:
        count = torch.tensor(float(_LATE_STEP), device=grad.device)
        fused = _is_fusable(grad, *new)
        adam(*tensors, [], [count], fused=fused, amsgrad=False, weight_decay=step["wd"], **options)
    return new
