"""The pools."""

import math
from typing import Any

import numpy as np

from opconform.definitions import pooling
from opconform.definitions.padding import Pads
from opconform.definitions.windows import Window
from opconform_reference.onnx.windows import Ints, positions, same_padding, sliding_window
from opconform_reference.sparse import Array


def _window(
    x: Array,
    kernel_shape: Ints,
    strides: Ints | None,
    dilations: Ints | None,
    pads: Ints | None,
    auto_pad: str,
    ceil_mode: bool,
    **others: Any,
) -> tuple[Window, Pads]:
    """The window, padded as far as its last position reaches, and how much of that is stated padding."""
    lengths = x.shape[2:]
    stated = sliding_window(lengths, kernel_shape, strides, dilations, pads, auto_pad)
    fitted = stated.fitted(lengths, positions(lengths, stated, ceil_mode and auto_pad == "NOTSET"))
    return fitted, [min(pair) for pair in zip(fitted.pads, stated.pads, strict=True)]


def unplaced_windows(x: Array, **settings: Any) -> tuple[bool]:
    """Whether the standard's formula gives a negative padding. Some take that as 0, and others split it."""
    window, _ = _window(x, **settings)
    return (settings["auto_pad"].startswith("SAME") and min(same_padding(x.shape[2:], window)) < -1,)


def max_pool(x: Array, storage_order: bool, outputs: Any, **settings: Any) -> tuple[Array, Array | None]:
    window, _ = _window(x, **settings)
    if "Indices" not in outputs:
        return pooling.max_pool(x, window), None
    lengths, places = x.shape[2:], np.asarray(pooling.max_pool_positions(x, window))
    if storage_order:
        places = np.ravel_multi_index(np.unravel_index(places, lengths), lengths, order="F")
    planes = np.arange(math.prod(x.shape[:2])).reshape(*x.shape[:2], *[1] * len(lengths))
    return pooling.max_pool(x, window), planes * math.prod(lengths) + places


def undefined_maxima(x: Array, **settings: Any) -> tuple[Array, Array]:
    """The windows that hold a NaN, or nothing but padding."""
    window, _ = _window(x, **settings)
    has_nan = pooling.sum_pool(np.isnan(x), window) > 0
    undefined = (
        has_nan | (pooling.window_counts(x.shape[2:], window) == 0) | unplaced_windows(x, **settings)[0]
    )
    return undefined, undefined


def average_pool(x: Array, count_include_pad: bool, **settings: Any) -> Array:
    window, _ = _window(x, **settings)
    return _averages(x, window, window.pads if count_include_pad else None)


def average_pool_within_pads(x: Array, count_include_pad: bool, **settings: Any) -> Array:
    """As torch has it: what `ceil_mode` adds beyond the stated padding does not count."""
    window, stated = _window(x, **settings)
    return _averages(x, window, stated if count_include_pad else None)


def _averages(x: Array, window: Window, counted: Pads | None) -> Array:
    return pooling.sum_pool(x, window) / pooling.window_counts(x.shape[2:], window, counted).astype(
        np.float32
    )


def undefined_averages(x: Array, count_include_pad: bool, **settings: Any) -> tuple[Array]:
    """The windows in which nothing counts."""
    window, stated = _window(x, **settings)
    counts = pooling.window_counts(x.shape[2:], window, stated if count_include_pad else None)
    return ((counts == 0) | unplaced_windows(x, **settings)[0],)


def lp_pool(x: Array, p: int, **settings: Any) -> Array:
    window, _ = _window(x, **settings)
    return pooling.sum_pool(abs(x) ** p, window) ** (1 / p)


def _spatial(x: Array) -> tuple[int, ...]:
    return tuple(range(2, x.ndim))


def global_average_pool(x: Array) -> Array:
    return np.mean(x, _spatial(x), keepdims=True)


def global_max_pool(x: Array) -> Array:
    return np.max(x, _spatial(x), keepdims=True)


def planes_with_nan(x: Array) -> tuple[Array]:
    return (np.isnan(x).any(_spatial(x), keepdims=True),)


def global_lp_pool(x: Array, p: int) -> Array:
    return np.linalg.vector_norm(x, axis=_spatial(x), keepdims=True, ord=p)
