"""Resizing and sampling images.

A position that is rounded may fall into the cell on either side of a pixel. So the interpolation is done for
the cells just below the positions and for those just above, and the bound covers both.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opconform.aten.numbers import doubt
from opconform.aten.rules import rule
from opconform.aten.step import Step
from opconform.aten.windows import for_ranks, rank_of
from opconform.definitions import resizing
from opconform.definitions.estimates import plain
from opconform.definitions.resizing import Taps
from opconform.judge.bounds.estimate import Estimate
from opconform.tensors.containers import Array, Shape
from opconform.tracing.stand_in import either, freed

_NEAREST = [*for_ranks("upsample_nearest{}d", (1, 2, 3)), *for_ranks("_upsample_nearest_exact{}d", (1, 2, 3))]
_WEIGHTED = ["upsample_linear1d", "upsample_bilinear2d", "upsample_trilinear3d", "upsample_bicubic2d"]
_FAR = 1 << 20
_GRID_TAPS = {0: resizing.linear_taps, 2: resizing.cubic_taps}
_ZEROS, _BORDER, _REFLECTION = range(3)


def _ways(positions: Array, taps: Callable[[Array, Array], Taps]) -> list[Taps]:
    """One, or two if rounding could take some positions into another cell."""
    values = plain(positions)
    reach = np.minimum(positions.tolerance(), 0.5) if isinstance(positions, Estimate) else 0
    own, below, above = (
        np.floor(np.nan_to_num(values + way * reach).clip(-_FAR, _FAR)).astype(np.int64) for way in (0, -1, 1)
    )
    other = np.where(below < own, below, above)
    return [taps(cells, positions - cells) for cells in ([own] if (other == own).all() else [own, other])]


def _covering(results: Sequence[Array]) -> Array:
    return either(*results) if len(results) > 1 else results[0]


def _nearest_taps(old: int, new: int, scale: float | None, is_exact: bool) -> Taps:
    """torch finds the positions in float32, and that rounding is part of what the operator means."""
    if not is_exact and new in (old, 2 * old):
        return [(np.arange(new) * old // new, None)]
    ratio = np.float32(1 / scale) if scale else np.float32(old) / np.float32(new)
    return [(((np.arange(new, dtype=np.float32) + np.float32(is_exact / 2)) * ratio).astype(np.int64), None)]


def _weighted_taps(old: int, new: int, scale: float | None, aligns: bool, step: Step) -> list[Taps]:
    is_cubic = "cubic" in step.node.name
    if old == new and not is_cubic:
        return [[(np.arange(new), None)]]
    ratio = (old - 1) / max(new - 1, 1) if aligns else 1 / scale if scale else old / new
    counts = np.arange(new) if (ratio * 64).is_integer() else step.numbers.real(np.arange(new))
    positions = step.numbers.real(counts * ratio if aligns else (counts + 0.5) * ratio - 0.5)
    ways = (
        _ways(positions, resizing.cubic_taps)
        if is_cubic
        else _ways(np.maximum(positions, 0), resizing.linear_taps)
    )
    return [[(at, step.rounded(weight)) for at, weight in taps] for taps in ways]


def _each_axis(
    resize: Callable[[Array, int, Taps], Array],
    x: Array,
    old: Shape,
    new: Shape,
    settings: Sequence[Any],
    step: Step,
) -> Array:
    for axis in range(-1, -rank_of(step) - 1, -1):
        if "nearest" in step.node.name:
            x = resize(
                x, axis, _nearest_taps(old[axis], new[axis], settings[axis], "exact" in step.node.name)
            )
        else:
            ways = _weighted_taps(old[axis], new[axis], settings[axis], settings[0], step)
            x = step.rounded(_covering([resize(x, axis, taps) for taps in ways]))
    return x


@rule("moves", *_NEAREST)
@rule("computes", *_WEIGHTED)
def _upsample(x: Array, lengths: Shape, *settings: Any, step: Step) -> Array:
    return _each_axis(resizing.resize, x, x.shape, step.shape, settings, step)


@rule("accumulates", *(f"{name}_backward" for name in (*_NEAREST, *_WEIGHTED)))
def _upsample_backward(gradient: Array, lengths: Shape, shape: Shape, *settings: Any, step: Step) -> Array:
    def adjoint(x: Array, axis: int, taps: Taps) -> Array:
        return resizing.resize_adjoint(x, axis, taps, shape[axis])

    return _each_axis(adjoint, gradient, shape, gradient.shape, settings, step)


def _kept_inside(positions: Array, length: int, padding: int, aligns: bool) -> Array:
    if padding == _REFLECTION and length > 1:
        low, span = (0, length - 1) if aligns else (-0.5, length)
        turns = np.rint(np.nan_to_num(plain(positions) - low) / (2 * span))
        positions = abs(positions - (low + 2 * span * turns)) + low
    return positions if padding == _ZEROS else np.clip(positions, 0, length - 1)


@rule("computes", "grid_sampler_2d")
def _grid_sample(x: Array, grid: Array, mode: int, padding: int, aligns: bool, *, step: Step) -> Array:
    is_open, ways = ~(np.abs(plain(grid)) < _FAR / max(x.shape)).all(-1), []
    for shares, length in ((grid[..., 1], x.shape[2]), (grid[..., 0], x.shape[3])):
        shifted = step.rounded(shares + 1)
        positions = step.rounded(
            shifted * ((length - 1) / 2) if aligns else step.rounded(shifted * (length / 2)) - 0.5
        )
        if mode != 2:  # A cubic keeps each of its taps inside, and the others their position.
            positions = _kept_inside(positions, length, padding, aligns)
        if mode in _GRID_TAPS:
            own = _ways(positions, _GRID_TAPS[mode])
        else:
            is_open |= doubt(nearest := np.rint(positions))
            own = [[(np.nan_to_num(plain(nearest)).clip(-_FAR, _FAR), None)]]
        ways.append(
            [
                [(_kept_inside(at, length, padding, aligns).astype(np.int64), w) for at, w in taps]
                for taps in own
            ]
        )
    results = [resizing.sample(x, rows, columns) for rows in ways[0] for columns in ways[1]]
    return freed(_covering(results), np.broadcast_to(is_open[:, None], step.shape))
