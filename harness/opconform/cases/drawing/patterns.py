"""Drawing what a sparse tensor stores."""

import math

import numpy as np

from opconform.spec.expression import TensorInfo
from opconform.tensors.containers import Array, Shape

RELATIVE_PATTERNS = ("same", "shifted", "disjoint", "touching")
"""In these a later tensor follows an earlier one."""
PATTERNS = (
    "random",
    "empty",
    "full",
    "single",
    "gaps",
    "ends",
    "skewed",
    "thin",
    "diagonal",
    *RELATIVE_PATTERNS,
)

SMALL_BLOCKS = ((1, 1), (2, 2), (2, 3), (3, 2), (1, 4), (4, 1), (4, 4))
BLOCKS = (*SMALL_BLOCKS, (8, 8), (16, 16), (32, 32), (5, 16), (16, 3))
"""Block shapes: those that kernels specialise for, and those that leave a tail after any unrolled loop."""

_LONGEST_MASK = 1 << 23
_HUGE_AXIS = 1 << 24


def positions(rng: np.random.Generator, count: int, length: int) -> Array:
    """Places along an axis. On a huge one they gather where narrow integers and floats go wrong."""
    if length <= _HUGE_AXIS:
        return rng.integers(length, size=count)
    anchors = [anchor for anchor in (0, 2**24, 2**31, 2**32) if anchor < length] + [length - 4] * 2
    return np.minimum(rng.choice(anchors, count) + rng.integers(4, size=count), length - 1)


def draw_cells(rng: np.random.Generator, info: TensorInfo, pattern: str, other: Array | None) -> Array:
    """Sorted flat positions in the tensor's grid. `other` holds those of an earlier tensor with that grid."""
    grid = info.grid
    size = math.prod(grid)
    if size == 0 or pattern == "empty":
        return np.zeros(0, np.int64)
    if pattern == "same" and other is not None:
        return other
    if pattern == "shifted" and other is not None:  # The same columns, each in the next row.
        return other[other < size - grid[1]] + grid[1]
    if size * math.prod(info.block) > _LONGEST_MASK:
        count = 3 * min(*grid, 8) + 5
        return np.unique(positions(rng, count, grid[0]) * grid[1] + positions(rng, count, grid[1]))
    if pattern in ("fewer", "more"):  # The one stores all, the other its two ends and a few cells between.
        is_full = (other is None) == (pattern == "fewer")
        mask = rng.random(size) < (1 if is_full else 0.01)
        mask[[0, -1]] = True
        return np.flatnonzero(mask)
    mask = _mask(rng, grid, pattern).reshape(-1)
    if pattern == "disjoint" and other is not None:
        mask[other] = False
    elif pattern == "touching":  # The one ends in the cell in which the other begins.
        mask[slice(size // 2, None) if other is None else slice(size // 2)] = False
        mask[[0 if other is None else -1, size // 2]] = True
    elif not mask.any():
        mask[rng.integers(size)] = True
    return np.flatnonzero(mask)


def _mask(rng: np.random.Generator, grid: Shape, pattern: str) -> Array:
    if pattern in ("full", "single"):
        return np.full(grid, pattern == "full")
    if pattern in ("diagonal", "one per row"):
        columns = np.arange(grid[0]) if pattern == "diagonal" else rng.integers(grid[1], size=grid[0])
        return columns[:, None] == np.arange(grid[1])
    density = {"thin": 0.08, "skewed": 0.08, "thick": 0.98}.get(pattern) or rng.uniform(0.3, 0.7)
    mask = rng.random(grid, np.float32) < density
    if pattern == "thick" and grid[0] > 1000:
        mask[rng.random(grid[0]) < 0.08] = False
    if pattern == "gaps":  # The first and last rows are empty, and so are some others.
        mask[[0, -1]] = mask[rng.random(grid[0]) < 0.3] = False
    elif pattern == "shifted":
        mask[-1] = False
    elif pattern == "ends":
        mask[1:-1] = False
        mask[0, 0] = mask[-1, -1] = True
    elif pattern == "skewed":
        mask[rng.integers(grid[0])] = True
    return mask
