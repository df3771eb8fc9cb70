"""Resizing by interpolation, one axis after the other.

The standard gives scales in float32 and no precision for the positions. So a kernel may compute the
positions and the weights in float32, whatever the tensor's type.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from opconform import OperatorError, may_round
from opconform.definitions import resizing
from opconform.definitions.estimates import any_of, either, freed, plain
from opconform_reference.onnx.padding import chosen_axes
from opconform_reference.sparse import Array

Ints = Sequence[int]
Floats = Sequence[float]
Progression = tuple[Fraction, Fraction, Fraction, bool]
"""The first position, the step, the size of the terms that make up the first, and whether nothing rounds."""
_UNIT = 2.0**-24
_POSITION_ROUNDINGS = 4
_WEIGHT_ERROR = {"linear": 2 * _UNIT, "cubic": 32 * _UNIT}
"""Absolute. The terms of the cubic are up to 16 times as large as its value, and cancel."""
_NEAREST: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda position: np.ceil(position - 0.5),
    "round_prefer_ceil": lambda position: np.floor(position + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


@dataclass(frozen=True)
class _Axis:
    at: int
    old: int
    new: int
    scale: Fraction
    start: float
    end: float

    def positions(self, mode: str) -> tuple[Array, Array]:
        """Where each new element lies among the old ones, and by how much rounding may move it."""
        is_aligned = mode in ("align_corners", "tf_crop_and_resize")
        first, step, size, is_exact = self._between_corners(mode) if is_aligned else self._by_scale(mode)
        steps = np.arange(self.new) * float(step)
        error = 0 if is_exact else _POSITION_ROUNDINGS * _UNIT
        return steps + float(first), (abs(steps) + float(size)) * error

    def _between_corners(self, mode: str) -> Progression:
        start, end, last = Fraction(self.start), Fraction(self.end), self.old - 1
        step = (end - start) * last / max(self.new - 1, 1)
        first = last * ((start + end) / 2 if mode == "tf_crop_and_resize" and self.new == 1 else start)
        return first, step, abs(first), _is_short(step) and _is_short(first)

    def _by_scale(self, mode: str) -> Progression:
        step = 1 / self.scale
        is_exact = _is_short(step) and _is_short(self.scale)
        if mode == "asymmetric" or (mode == "pytorch_half_pixel" and self.new == 1):
            return Fraction(0), step, Fraction(0), is_exact
        if mode == "half_pixel_symmetric":
            offset = (self.old - self.new * step) / 2
            return (step - 1) / 2 + offset, step, Fraction(self.old), is_exact and not offset
        return (step - 1) / 2, step, step + 1, is_exact


def _is_short(number: Fraction) -> bool:
    """Whether it has so few binary places that float32 holds its multiples."""
    return 64 % number.denominator == 0


def _axes(
    shape: Ints,
    roi: Floats | None,
    scales: Floats | None,
    sizes: Ints | None,
    axes: Ints | None,
    keep_aspect_ratio_policy: str,
    coordinate_transformation_mode: str,
    **others: Any,
) -> Iterator[_Axis]:
    axes = chosen_axes(len(shape), axes)
    olds, count = [shape[axis] for axis in axes], len(axes)
    if bool(scales) == bool(sizes) or len(given := scales or sizes or ()) != count:
        raise OperatorError(f"either scales or sizes must be given, with {count} entries")
    if not all(0 < number < math.inf for number in given) or (sizes and 0 in olds):
        raise OperatorError("scales and sizes must be positive, and an empty axis cannot be given a size")
    if coordinate_transformation_mode != "tf_crop_and_resize":
        roi = [0] * count + [1] * count
    elif not roi or len(roi) != 2 * count or not all(map(math.isfinite, roi)):
        raise OperatorError(f"tf_crop_and_resize needs a roi of {2 * count} finite numbers")
    if scales and any(end - start != 1 for start, end in zip(roi[:count], roi[count:], strict=True)):
        raise OperatorError("a crop needs sizes: with scales, the standard gives two different shapes")
    factors = [Fraction(number) / (1 if scales else old) for number, old in zip(given, olds, strict=True)]
    if sizes and keep_aspect_ratio_policy != "stretch":
        factors = [(min if keep_aspect_ratio_policy == "not_larger" else max)(factors)] * count
    for at, old, factor, start, end in zip(axes, olds, factors, roi[:count], roi[count:], strict=True):
        yield _Axis(at, old, math.floor(old * factor + Fraction(bool(sizes), 2)), factor, start, end)


def resized_shape(shape: Ints, *settings: Any) -> tuple[int, ...]:
    lengths = {axis.at: axis.new for axis in _axes(shape, *settings)}
    return tuple(lengths.get(at, n) for at, n in enumerate(shape))


def resize(x: Array, mode: str, nearest_mode: str, extrapolation_value: float, **settings: Any) -> Array:
    transformation, outside = settings["coordinate_transformation_mode"], np.False_
    x = x if mode == "nearest" else freed(x, _near_extremes(x))
    for axis in _axes(x.shape, **settings):
        positions, slack = axis.positions(transformation)
        if axis.new == axis.old and (positions == np.arange(axis.old)).all():
            continue
        if mode == "nearest":
            ways = [_nearest(x, axis, positions + way * slack, nearest_mode) for way in (0, -1, 1)]
            x = either(*ways) if slack.any() else ways[0]
        else:
            x = may_round(resizing.resize(x, axis.at, _taps(x, axis, positions, slack, mode, **settings)))
        outside = outside | _along((positions < 0) | (positions > axis.old - 1), axis, x.ndim)
    return np.where(outside, extrapolation_value, x) if transformation == "tf_crop_and_resize" else x


def _near_extremes(x: Array) -> Array:
    """A partial sum may overflow, and weights of 0 may spread a NaN along an axis that is not resized."""
    near = ~(abs(plain(x)) < np.finfo(np.promote_types(x.dtype, "float32")).max / 8)
    for axis in range(x.ndim) if near.any() else ():
        near = np.logical_or.reduce([np.roll(near, by, axis) for by in range(-2, 3)])
    return near


def _nearest(x: Array, axis: _Axis, positions: Array, nearest_mode: str) -> Array:
    return resizing.resize(x, axis.at, [(_NEAREST[nearest_mode](positions).astype(np.int64), None)])


def _taps(
    like: Array,
    axis: _Axis,
    positions: Array,
    slack: Array,
    mode: str,
    cubic_coeff_a: float,
    antialias: bool,
    exclude_outside: bool,
    **others: Any,
) -> resizing.Taps:
    stretch = max(1 / float(axis.scale), 1) if antialias else 1
    reach = math.ceil(stretch * (1 if mode == "linear" else 2))
    cells = np.floor(positions).astype(np.int64) + np.arange(-reach, reach + 2)[:, None]

    def weights_at(places: Array) -> Array:
        distances = abs(cells - places) / stretch
        if mode == "linear":
            weights = np.maximum(1 - distances, 0)
        else:
            weights = resizing.cubic_weights(distances, float(plain(cubic_coeff_a)))
        weights = np.where(exclude_outside & ((cells < 0) | (cells >= axis.old)), 0, weights)
        return weights / weights.sum(0)

    own, below, above = (weights_at(positions + way * slack) for way in (0, -1, 1))
    error = np.maximum(abs(below - own), abs(above - own)) + _WEIGHT_ERROR[mode]
    own = own.astype(plain(like).dtype)
    return list(zip(cells, any_of(like, own, own + error), strict=True))


def _along(values: Array, axis: _Axis, rank: int) -> Array:
    return values.reshape(-1, *[1] * (rank - 1 - axis.at))


def undecided_elements(x: Array, mode: str, nearest_mode: str, **settings: Any) -> tuple[Array]:
    """Those that rounding could move out of a crop, or, among integers, to another nearest element."""
    transformation, undecided = settings["coordinate_transformation_mode"], np.False_
    for axis in _axes(x.shape, **settings):
        positions, slack = axis.positions(transformation)
        low, high, last = positions - slack, positions + slack, axis.old - 1
        if transformation == "tf_crop_and_resize":
            undecided = undecided | _along(
                ((low < 0) != (high < 0)) | ((low > last) != (high > last)), axis, x.ndim
            )
        if x.dtype.kind in "iub":
            low, high = (_NEAREST[nearest_mode](end).clip(0, last) for end in (low, high))
            undecided = undecided | _along(low != high, axis, x.ndim)
    return (undecided,)
