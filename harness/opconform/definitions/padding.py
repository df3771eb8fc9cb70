"""Padding the last axes of an array."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform.tensors.containers import Array

Pads = Sequence[tuple[int, int]]
"""For each of the last axes: how much is added before it and after it. A negative amount is cut off."""


def pad(x: Array, pads: Pads, value: Any = 0) -> Array:
    for axis, (before, after) in enumerate(pads, x.ndim - len(pads)):
        length = x.shape[axis]
        if before > 0 or after > 0:
            first, last = (
                np.full_like(x, value, shape=(*x.shape[:axis], max(count, 0), *x.shape[axis + 1 :]))
                for count in (before, after)
            )
            x = np.concatenate([first, x, last], axis)
        x = x[(*[slice(None)] * axis, slice(max(-before, 0), max(before, 0) + length + after))]
    return x


def pad_from_itself(x: Array, pads: Pads, mode: Any) -> Array:
    """`mode` is NumPy's: reflect, edge or wrap."""
    for axis, (before, after) in enumerate(pads, x.ndim - len(pads)):
        sources = np.pad(np.arange(x.shape[axis]), (max(before, 0), max(after, 0)), mode)
        x = np.take(x, sources[max(-before, 0) : len(sources) + min(after, 0)], axis)
    return x
