"""How a tensor may lie in memory, and comparing tensors byte for byte."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from opconform.tensors.containers import Array, Tensor, arrays_of

POISON = 0x7B
"""The byte that fills memory nobody should read. In every type it is a large number, far from any result."""
LAYOUTS = ("contiguous", "offset", "transposed", "sliced", "padded", "reversed", "broadcast", "distant")
STRIDED = LAYOUTS[2:]
_CHUNK = 1 << 16


def poison(count: int, dtype: Any, byte: int = POISON) -> Array:
    array = np.empty(count, dtype)
    array.view(np.uint8).fill(byte)
    return array


def same_bytes(a: Array, b: Array) -> bool:
    if a.shape != b.shape or a.dtype != b.dtype:
        return False
    if a.size < 4096 or a.itemsize > 8:
        return bool(a.tobytes() == b.tobytes())
    if not (a.flags.c_contiguous and b.flags.c_contiguous):
        return bool((a.view(f"u{a.itemsize}") == b.view(f"u{a.itemsize}")).all())
    a, b = (x.reshape(-1).view(f"u{math.gcd(x.nbytes, 8)}") for x in (a, b))
    return all((a[at : at + _CHUNK] == b[at : at + _CHUNK]).all() for at in range(0, a.size, _CHUNK))


def same_tensors(a: Tensor | None, b: Tensor | None) -> bool:
    if a is None or b is None or type(a) is not type(b):
        return a is b
    return tuple(a.shape) == tuple(b.shape) and all(map(same_bytes, arrays_of(a), arrays_of(b)))


@dataclass(frozen=True)
class Twin:
    """Two inputs that share one array."""

    name: str
    of: str
    transposed: bool


@dataclass(frozen=True)
class Tiling:
    """These inputs are repeated along their first axis, and so must the outputs be."""

    names: tuple[str, ...]
    times: int
