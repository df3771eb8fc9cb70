"""Drawing the values of a tensor, by regime."""

import math

import numpy as np

from opconform.tensors.containers import Array
from opconform.tensors.dtypes import cast, finfo, fits, integer_range, is_float, is_narrow, kind_of

INTEGER_REGIMES = (
    *("ordinary", "whole", "holes", "lone", "zeros", "positive", "equal", "opposite", "near"),
    *("huge", "special", "edges"),
)
FLOAT_REGIMES = (*INTEGER_REGIMES, "negative", "mean", "spread", "saturating", "tiny", "nan", "infinite")
NON_FINITE_REGIMES = ("nan", "infinite", "special")
ECHOING_REGIMES = ("equal", "opposite", "near", "huge and near")
"""In these a later tensor follows the first one."""
ORDINARY_SIZE = math.sqrt(3)
"""The root mean square of ordinary values."""


def regimes(dtype: str) -> tuple[str, ...]:
    return FLOAT_REGIMES if is_float(dtype) else INTEGER_REGIMES


def draw_values(rng: np.random.Generator, count: int, dtype: str, regime: str) -> Array:
    match regime:
        case "zeros":
            return np.zeros(count, dtype)
        case "whole":  # Sums of these are exact in any order, so that a single lost term shows.
            return rng.integers(-4, 5, count, np.int8).astype(dtype)
        case "positive":
            return rng.integers(1, 4, count, np.int8).astype(dtype)
        case "level":  # The mean is whole, the sum needs a wider type, and the squares more than 53 bits.
            return np.full(count, min(integer_range(dtype)[1], 2**29 + 1), dtype)
        case "lone" | "lone nan":  # A kernel that only samples, or that stops early, finds nothing.
            values = np.zeros(count, dtype)
            lone = np.nan if regime == "lone nan" and is_float(dtype) else 3
            values[-1:] = values[rng.integers(count, size=min(count, 1))] = lone
            return values
        case "units":  # A product of thousands of them stays in range, and its sign shows a lost factor.
            signs = rng.choice([1, -1 if fits(-1, dtype) else 1], count)
            if is_float(dtype):
                return cast(signs * 2 ** rng.uniform(-1 / 32, 1 / 32, count), dtype)
            return cast(signs * np.where(rng.random(count) * count < 12, 2, 1), dtype)
        case "huge and near":
            return draw_values(rng, count, dtype, "huge")
        case "mixed":
            kinds = ("ordinary", "huge", "special", "ordinary")
            parts = [draw_values(rng, (count + at) // 4, dtype, kind) for at, kind in enumerate(kinds)]
            return rng.permutation(np.concatenate(parts))
        case "holes":
            values = draw_values(rng, count, dtype, "ordinary")
            values[rng.random(count) < 0.65] = 0
            return values
    return (
        cast(_floats(rng, count, dtype, regime), dtype)
        if is_float(dtype)
        else _integers(rng, count, dtype, regime)
    )


def _floats(rng: np.random.Generator, count: int, dtype: str, regime: str) -> Array:
    limits = finfo(dtype)
    ordinary = rng.uniform(-3, 3, count)
    match regime:
        case "high codes":  # No product with them cancels another.
            return np.abs(ordinary)
        case "negative":
            return -np.abs(ordinary)
        case "mean":  # Differences of these cancel, and sums of them lose what a narrow type cannot hold.
            return ordinary + 1000
        case "clustered":  # Thousands of them differ only in their last places.
            return 1 + np.abs(ordinary) * (float(limits.eps) * 2 if is_narrow(dtype) else 1e-4)
        case "spread":
            return ordinary * 2.0 ** rng.integers(-limits.nmant, min(limits.nmant, limits.maxexp - 3), count)
        case "saturating":  # Around where exp overflows or underflows, in each type.
            return (rng.choice([6, 12, 18, 40, 90, 105, 400, 712, 750], count) + ordinary / 3) * np.sign(
                ordinary
            )
        case "huge":
            return ordinary / 3 * float(limits.max) ** rng.choice([0.3, 0.55, 0.9, 1], count)
        case "vast":  # Their squares overflow, and a sum of thousands of them does not.
            return ordinary * float(limits.max) ** 0.55
        case "tiny":
            tiny = ordinary * float(limits.smallest_normal) * 2.0 ** rng.integers(-limits.nmant, 3, count)
            return _sprinkled(rng, tiny, [0, float(limits.smallest_normal) ** 0.55], 0.3)
        case "nan":
            return _sprinkled(rng, _sprinkled(rng, ordinary, [0], 0.3), [np.nan], 0.15)
        case "one infinity":  # With others beside it, most results would be NaN whatever the kernel did.
            ordinary[count // 3 :][:1] = rng.choice([np.inf, -np.inf])
        case "infinite":
            return _sprinkled(rng, _sprinkled(rng, ordinary, [0], 0.3), [np.inf, -np.inf], 0.15)
        case "special":
            edges = [float(limits.max), -float(limits.max), float(limits.smallest_subnormal)]
            return _sprinkled(
                rng, ordinary, [np.nan, np.inf, -np.inf, 0, -0.0, -0.0, 1, -1, 0.5, *edges], 0.8
            )
    return ordinary


def _integers(rng: np.random.Generator, count: int, dtype: str, regime: str) -> Array:
    least, greatest = integer_range(dtype)
    if regime == "high codes":  # A sum of a few hundred outgrows 16 bits.
        return rng.integers(64, 128, count).astype(dtype)
    if regime == "huge" or (regime == "all codes" and greatest < 2**8):
        return rng.integers(least, greatest, count, np.dtype(dtype), endpoint=True)
    ordinary = rng.integers(max(least, -100), min(greatest + 1, 100), count, np.dtype(dtype))
    if regime != "special":
        return ordinary
    edges = [least, least, greatest, least + 1, 0, 1, -1, 2**24 + 1, 2**32, 2**53 + 1]
    return _sprinkled(rng, ordinary, [edge for edge in edges if least <= edge <= greatest], 0.8)


def _sprinkled(rng: np.random.Generator, values: Array, extras: list[float], share: float) -> Array:
    """Replace a share of the values with extras: at least one, and each extra if there is room."""
    chosen = rng.random(len(values)) < share
    if len(values):
        chosen[rng.integers(len(values))] = True
    values[chosen] = rng.permutation(np.resize(rng.permutation(np.array(extras, values.dtype)), chosen.sum()))
    return values


def with_edges(rng: np.random.Generator, values: Array, attributes: list[float]) -> Array:
    """Plant values where formulas have kinks and poles: halves, small integers and the attributes."""
    edges = np.array([0.5, 1.5, 2.5, 0, 1, 2, *attributes * 3])
    edges = np.concatenate([edges, -edges[:6]])
    if not is_float(values.dtype):
        least, greatest = integer_range(values.dtype)
        near = [
            int(edge) + step for edge in [0, *attributes] if math.isfinite(edge) for step in (0, 0, 1, -1)
        ]
        return _sprinkled(rng, values, [edge for edge in near if least <= edge <= greatest], 0.9)
    exact = cast(np.append(edges, 2.0 ** finfo(values.dtype).nmant + 1), values.dtype)
    bits = exact.view(f"u{exact.itemsize}")
    neighbours = np.concatenate([bits + 1, bits - 1]).view(exact.dtype)
    with np.errstate(invalid="ignore"):  # A neighbour may be a signalling NaN.
        finite = neighbours[np.isfinite(neighbours)]
    return _sprinkled(rng, values, [*exact, *exact, *finite], 0.9)


def within(values: Array, domain: tuple[float, float]) -> Array:
    """Fold the finite values that lie outside a function's domain into it."""
    low, high = domain
    wide = values.astype(np.float64)
    with np.errstate(all="ignore"):
        if math.isfinite(low) and math.isfinite(high):
            folded = low + (wide - low) % (high - low)  # Evenly: poles lie at the ends.
        else:
            folded = 2 * low - wide if math.isfinite(low) else 2 * high - wide
        return np.where(
            np.isfinite(wide) & ((wide < low) | (wide > high)), cast(folded, values.dtype), values
        )


def draw_truth(rng: np.random.Generator, count: int, dtype: str, regime: str) -> Array:
    """Draw a condition. Its true values include those that a cast or a test of the sign would lose."""
    if regime == "zeros":
        return np.zeros(count, dtype)
    if kind_of(dtype) == "bool":
        true: list[float] = [1]
        choices = [*true, *true, 0]
    elif is_float(dtype):
        true = [1, 1, -2, 0.25, 256, np.nan, -np.inf, float(finfo(dtype).smallest_subnormal)]
        choices = true + [0, 0, 0, -0.0] * 2
    else:
        least, greatest = integer_range(dtype)
        true = [value for value in (1, 2, -1, 128, 256, 2**32, least) if value and least <= value <= greatest]
        choices = true + [0] * len(true)
    return rng.choice(np.array(true if regime == "positive" else choices, dtype), count)


def masked_runs(rng: np.random.Generator, shape: tuple[int, ...], whole_row: bool) -> Array:
    """True where a mask hides a position of the last axis. Each row has one kind of run."""
    length, places = shape[-1], np.arange(shape[-1])
    rows = math.prod(shape[:-1])
    kept = rng.integers(length, size=(rows, 1))
    late = length - 1 - kept // 4
    runs = [places < late, places > kept // 2, places != kept, (places > length // 8) & (places < late)]
    runs.append((rng.random((rows, length)) < 0.5) & (places != kept))
    hidden = np.choose(np.arange(rows)[:, None] % len(runs), runs)
    hidden[-1] |= whole_row
    return hidden.reshape(shape)
