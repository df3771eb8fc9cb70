"""ONNX's attributes in the terms that array libraries use. It needs none of them, nor the `onnx` package."""

from collections.abc import Sequence

Ints = Sequence[int]

EXPLICIT_PADS = "auto_pad in ('NOTSET', 'VALID')"
"""A claim for windows whose padding does not depend on the input's shape."""
REDUCES = "data.ndim > 0 and (axes or not noop_with_empty_axes)"
"""A claim for reductions that have an axis to reduce."""


def reduced_axes(axes: Ints | None, ndim: int) -> tuple[int, ...]:
    return tuple(axes or range(ndim))


def reshaped(old: Ints, shape: Ints, allowzero: bool) -> list[int]:
    return [length if length or allowzero else old[at] for at, length in enumerate(shape)]


def cuts(length: int, split: Ints | None, num_outputs: int) -> list[int]:
    """Where each part of a split but the first begins."""
    if split:
        return [sum(split[:at]) for at in range(1, len(split))]
    return [at * -(-length // num_outputs) for at in range(1, num_outputs)]


def slices(ndim: int, starts: Ints, ends: Ints, axes: Ints | None, steps: Ints | None) -> tuple[slice, ...]:
    """For positive steps, with which Python clamps the ends as ONNX does."""
    chosen = [slice(None)] * ndim
    for at, (start, end) in enumerate(zip(starts, ends, strict=True)):
        chosen[axes[at] if axes else at] = slice(start, end, steps[at] if steps else None)
    return tuple(chosen)


def pad_pairs(pads: Ints | None, count: int, axes: Ints | None = None) -> list[tuple[int, int]]:
    """What goes before and after each of `count` axes."""
    pairs, half = [(0, 0)] * count, len(pads or ()) // 2
    for at in range(half):
        assert pads is not None
        pairs[axes[at] if axes else at] = pads[at], pads[half + at]
    return pairs
