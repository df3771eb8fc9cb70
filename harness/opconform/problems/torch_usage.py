"""Which of a model's operators a candidate leaves to torch.

This uses torch's profiler, since `torch.compile` would fall back to eager torch under a dispatch mode.
"""

import re
from collections.abc import Callable
from typing import Any

import torch

_FAMILIES = {
    "product": r"linear|matmul|einsum|tensordot|(add|badd)?b?m[mv]|_?addmm_activation|_linear_pointwise",
    "convolution": r".*conv(olution|_transpose|\dd).*",
    "attention": r".*attention.*",
}
"""One of these may stand in for another."""
_PLUMBING = r"(new_)?empty.*|contiguous|clone|copy|_?to(_copy)?|item|_unsafe_view|resolve_.*|detach"


def left_to_torch(model: Callable[[], object], candidate: Callable[[], object]) -> list[str]:
    """The names are those that the model calls, in its order."""
    used = set(map(_family, _operators(candidate)))
    return [name for name in dict.fromkeys(_operators(model)) if _family(name) in used]


def _operators(run: Callable[[], object]) -> list[str]:
    """Those that compute something, and that no other operator has called."""
    with torch.autograd.profiler.profile() as profile:
        run()
    outermost = (event for event in profile.function_events if _is_operator(event) and not _is_inner(event))
    names = (str(event.name).partition("::")[2].rstrip("_") for event in outermost)
    return [name for name in names if not (re.fullmatch(_PLUMBING, name) or _is_view(name))]


def _is_operator(event: Any) -> bool:
    return str(event.name).startswith(("aten::", "mkldnn::"))


def _is_inner(event: Any) -> bool:
    return bool(event.cpu_parent) and (_is_operator(event.cpu_parent) or _is_inner(event.cpu_parent))


def _is_view(name: str) -> bool:
    packet: Any = getattr(torch.ops.aten, name, None)
    return packet is not None and any(getattr(packet, one).is_view for one in packet.overloads())


def _family(name: str) -> str:
    found = (family for family, pattern in _FAMILIES.items() if re.fullmatch(pattern, name))
    return next(found, re.sub(r"^(_|native_|cudnn_)+|_with_indices$", "", name))
