"""The calling convention of kernels, shared by direct calls and workers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from opconform.tensors.containers import Tensor


class MalformedResult(TypeError):
    """A kernel returned something other than its tensors."""


def invoke(
    kernel: Callable[..., Any],
    inputs: Sequence[Tensor],
    attrs: Mapping[str, Any],
    outs: Sequence[Tensor | None],
    requests: Sequence[str],
    *,
    takes_out: bool,
    returns_tuple: bool,
) -> tuple[Tensor | None, ...]:
    """Call a kernel, and give one entry per output however many there are."""
    plain = all(out is None for out in outs)
    if not takes_out:
        returned = kernel(*inputs, **attrs)
    elif returns_tuple:
        returned = kernel(*inputs, **attrs, out=None if plain else tuple(outs), req=tuple(requests))
    else:
        returned = kernel(*inputs, **attrs, out=outs[0], req=requests[0])
    if not returns_tuple:
        return (returned,)
    if returned is None and not plain:
        return (None,) * len(outs)
    if not isinstance(returned, tuple | list) or len(returned) != len(outs):
        found = (
            f"{len(returned)} entries"
            if isinstance(returned, tuple | list)
            else f"a {type(returned).__name__}"
        )
        raise MalformedResult(f"returned {found}, expected a tuple of {len(outs)}")
    return tuple(returned)
