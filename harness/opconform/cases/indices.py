"""Drawing the values of an input that indexes an axis."""

import numpy as np

from opconform.cases.patterns import positions
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import cast, is_float

REGIMES = ("mixed", "inside", "sorted", "same", "edges", "fractional", "far")
BAD_INDICES = ("past the end", "negative", "far", "just past the end", "just negative")

_FAR = (2**8, 2**16, 2**24 + 1, 2**31, 2**32, 2**40 + 1, 2**53 + 1, 2**62)


def suits(regime: str, dtype: str) -> bool:
    """Whether this index type can show what the regime, or the bad index, is for."""
    if regime in ("fractional", "just past the end", "just negative"):
        return is_float(dtype)
    if regime == "far":
        return dtype in ("int64", "float64")
    return dtype != "uint8" or regime not in ("edges", "negative")


def draw_indices(
    rng: np.random.Generator,
    count: int,
    dtype: str,
    length: int,
    regime: str,
    in_range: bool,
    stored: Array | None,
) -> Array:
    """`stored` holds the positions along the axis at which a sparse tensor has something."""
    inside = positions(rng, count, max(length, 1))
    if stored is not None and len(stored) and length > 4 * len(stored):
        inside = np.where(rng.random(count) < 0.7, rng.choice(stored, count), inside)
    if regime == "mixed":
        drawn = [
            _draw(rng, inside, dtype, length, one, in_range)
            for one in ("inside", "edges", "fractional", "far")
        ]
        return np.choose(rng.choice(4, count, p=[0.5, 0.2, 0.2, 0.1]), drawn)
    return _draw(rng, inside, dtype, length, regime, in_range)


def _draw(
    rng: np.random.Generator, inside: Array, dtype: str, length: int, regime: str, in_range: bool
) -> Array:
    count, whole = len(inside), inside
    if regime == "sorted":
        whole = np.arange(count) * length // count if 0 < count <= length < 2**31 else np.sort(inside)
    elif regime == "same":
        whole = np.repeat(inside[:1], count)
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
        whole = rng.choice([0, length - 1, *([] if in_range else beyond)], count)
    elif regime == "far" and not in_range:
        reach = float(np.finfo(dtype).max) if is_float(dtype) else np.iinfo(dtype).max
        far = [offset for offset in _FAR if offset < reach] or [int(reach) // 2]
        whole = inside + rng.choice(far, count) * rng.choice([1, 1, -1], count)
    if regime == "fractional" and is_float(dtype):
        whole = (whole + rng.choice([0.25, 0.5, 0.75, 0.9375], count)) * (
            1 if in_range else rng.choice([1, -1], count)
        )
    indices = _representable(whole, dtype)
    if in_range:
        indices[(indices < 0) | (indices.astype(np.float64) > length - 1)] = 0
    return indices


def _representable(values: Array, dtype: str) -> Array:
    if is_float(dtype):
        reach = float(np.finfo(dtype).max)
        return cast(np.clip(values.astype(np.float64), -reach, reach), dtype)
    limits = np.iinfo(dtype)
    return np.clip(values, limits.min, limits.max).astype(dtype)


def spoil(rng: np.random.Generator, indices: Array, length: int, bad_index: str) -> None:
    """Put one index out of range, at either end of the list or anywhere."""
    bad = {
        "past the end": length,
        "negative": -1,
        "far": 2**32,
        "just past the end": length - 0.5,
        "just negative": -0.5,
    }[bad_index]
    at = rng.choice([0, len(indices) - 1, rng.integers(len(indices))])
    indices[at] = _representable(np.array([bad]), indices.dtype)[0]
