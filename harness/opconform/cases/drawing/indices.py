"""Drawing the values of an input that indexes an axis."""

from collections.abc import Sequence

import numpy as np

from opconform.cases.drawing.patterns import positions
from opconform.spec.schema import KernelError
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import cast, counts_to, finfo, fits, integer_range, is_float

REGIMES = ("mixed", "inside", "sorted", "rising", "consecutive", "same", "edges", "fractional", "far")
BAD_INDICES = (
    "past the end",
    "negative",
    "far",
    "just past the end",
    "just negative",
    "unsorted",
    "repeated",
)

_FAR = (2**8, 2**16, 2**24 + 1, 2**31, 2**32, 2**40 + 1, 2**53 + 1, 2**62)


def suits(regime: str, dtype: str) -> bool:
    """Whether this index type can show what the regime, or the bad index, is for."""
    if regime in ("fractional", "just past the end", "just negative"):
        return is_float(dtype)
    if regime == "far":
        return counts_to(dtype) >= 2**53
    return fits(-1, dtype) or regime not in ("edges", "negative")


def draw_indices(
    rng: np.random.Generator,
    count: int,
    dtype: str,
    length: int,
    regime: str,
    check: KernelError | None,
    stored: Array | None,
) -> Array:
    """Draw indices that pass `check`. They favour `stored`, the places where a sparse input has entries."""
    if check and check.or_unsorted:
        return _representable(_increasing(rng, count, length), dtype)
    inside = positions(rng, count, max(length, 1))
    if stored is not None and len(stored) and length > 4 * len(stored):
        inside = np.where(rng.random(count) < 0.7, rng.choice(stored, count), inside)
    indices = _draw(rng, inside, dtype, length, "inside" if regime == "mixed" else regime, check is not None)
    if regime == "mixed":
        kinds = rng.integers(10, size=count)
        for other, chosen in (("edges", kinds < 2), ("fractional", kinds > 7), ("far", kinds == 2)):
            if chosen.any():
                indices[chosen] = _draw(rng, inside[chosen], dtype, length, other, check is not None)
    if check:
        tested = (
            indices.astype(np.float64) if check.before_truncation else np.trunc(indices.astype(np.float64))
        )
        indices[(tested < 0) | (tested > length - 1)] = 0
    return indices


def _increasing(rng: np.random.Generator, count: int, length: int) -> Array:
    return np.sort(positions(rng, count, length - count + 1)) + np.arange(count)


def _draw(
    rng: np.random.Generator, inside: Array, dtype: str, length: int, regime: str, in_range: bool
) -> Array:
    count, drawn = len(inside), inside
    if regime == "sorted":
        drawn = np.arange(count) * length // count if 0 < count <= length < 2**31 else np.sort(inside)
    elif regime == "rising":  # No index repeats, but two may come to mean one place.
        drawn = np.arange(count) * (1 if in_range else max(length, 1)) - (not in_range)
    elif regime == "consecutive":  # A slice, for which a kernel may have a shortcut.
        drawn = np.arange(count) + 1
    elif regime == "same":
        drawn = np.repeat(inside[:1], count)
    elif regime == "edges":
        beyond = [
            -1,
            -1,
            length,
            length + 1,
            -length,
            -length - 1,
            2 * length,
            3 * length + 1,
            -2 * length - 1,
        ]
        drawn = _among(rng, [0, length - 1, *([] if in_range else beyond)], count)
    elif regime == "far" and not in_range:
        reach = float(finfo(dtype).max) if is_float(dtype) else integer_range(dtype)[1]
        far = [offset for offset in _FAR if offset < reach] or [int(reach) // 2]
        drawn = inside + _among(rng, [*far, *far, *(-offset for offset in far)], count)
    elif regime == "fractional" and is_float(dtype):
        signs = np.where(in_range & (inside > 0), 1, _among(rng, [1, -1], count))
        drawn = (inside + _among(rng, [0.25, 0.5, 0.75, 0.9375], count)) * signs
    return _representable(drawn, dtype)


def _among(rng: np.random.Generator, options: Sequence[float], count: int) -> Array:
    return np.array(options)[rng.integers(len(options), size=count)]


def _representable(values: Array, dtype: str) -> Array:
    if is_float(dtype):
        reach = float(finfo(dtype).max)
        return cast(np.clip(values.astype(np.float64), -reach, reach), dtype)
    return np.clip(values, *integer_range(dtype)).astype(dtype)


def spoil(indices: Array, length: int, bad_index: str, place: float) -> None:
    """Put one index out of range, if its type can hold such an index."""
    if bad_index in ("unsorted", "repeated"):
        at = round(place * max(len(indices) - 2, 0))
        indices[at : at + 2] = indices[at : at + 2][::-1].copy() if bad_index == "unsorted" else indices[at]
        return
    bad = {
        "past the end": length,
        "negative": -1,
        "far": 2**32,
        "just past the end": length - 0.5,
        "just negative": -0.5,
    }[bad_index]
    indices[round(place * (len(indices) - 1))] = _representable(np.array([bad]), indices.dtype)[0]
