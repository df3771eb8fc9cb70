"""Convolution, as networks define it: the weights are not flipped.

Each function is one `bilinear` product, so the single terms never carry error bounds.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from opconform.definitions.padding import pad
from opconform.definitions.windows import Window
from opconform.formula import bilinear
from opconform.tensors.containers import Array

_UNFOLDED_ELEMENTS = 1 << 21
"""Samples are unfolded a few at a time, since that repeats each element once for every tap."""


def convolution(x: Array, weight: Array, window: Window, groups: int = 1) -> Array:
    """`weight` is (output channels, input channels / groups, *window)."""
    product = partial(_correlated, window=window.unpadded(), groups=groups)
    return bilinear(product, pad(x, window.pads), weight, terms=math.prod(weight.shape[1:]))


def transposed_convolution(x: Array, weight: Array, window: Window, groups: int = 1) -> Array:
    """The adjoint of `convolution` in its input. The window's pads are cut off the result."""
    meeting = math.prod(
        -(-length // (stride // math.gcd(stride, dilation)))
        for length, stride, dilation in zip(window.shape, window.strides, window.dilations, strict=True)
    )
    product = partial(_spread, window=window, groups=groups)
    whole = bilinear(product, x, weight, terms=x.shape[1] // groups * meeting)
    return pad(whole, [(-before, -after) for before, after in window.pads])


def convolution_weight_gradient(x: Array, gradient: Array, window: Window, groups: int = 1) -> Array:
    """The adjoint of `convolution` in its weight."""
    product = partial(_met, window=window.unpadded(), groups=groups)
    return bilinear(product, pad(x, window.pads), gradient, terms=len(x) * math.prod(gradient.shape[2:]))


def _batches(samples: int, elements_each: int) -> Iterator[slice]:
    step = max(_UNFOLDED_ELEMENTS // max(elements_each, 1), 1)
    return (slice(start, start + step) for start in range(0, samples, step))


def _columns(seen: Array, groups: int) -> Array:
    """From what a window sees to (batch, groups, channels of a group × taps, positions)."""
    rank = seen.ndim // 2 - 1
    taps_first = np.moveaxis(seen, range(-rank, 0), range(2, 2 + rank))
    terms, positions = math.prod(taps_first.shape[1:-rank]) // groups, math.prod(taps_first.shape[-rank:])
    return taps_first.reshape(len(seen), groups, terms, positions)


def _grouped(x: Array, groups: int) -> Array:
    return x.reshape(len(x), groups, x.shape[1] // groups, math.prod(x.shape[2:]))


def _correlated(x: Array, weight: Array, window: Window, groups: int) -> Array:
    seen, rows = window.over(x), weight.reshape(groups, len(weight) // groups, math.prod(weight.shape[1:]))
    result = np.empty((len(x), len(weight), *seen.shape[2 : x.ndim]), np.result_type(x, weight))
    for batch in _batches(len(x), math.prod(seen.shape[1:])):
        np.matmul(rows, _columns(seen[batch], groups), out=_grouped(result[batch], groups))
    return result


def _spread(x: Array, weight: Array, window: Window, groups: int) -> Array:
    channels, lengths = weight.shape[1] * groups, x.shape[2:]
    result: Array = np.zeros((len(x), channels, *window.reaches(lengths)), np.result_type(x, weight))
    columns = _grouped(x, groups)
    for tap in np.ndindex(*window.shape):
        rows = weight[(..., *tap)].reshape(groups, len(weight) // groups, weight.shape[1]).mT.copy()
        places = (
            slice(at * dilation, at * dilation + length * stride, stride)
            for at, dilation, length, stride in zip(
                tap, window.dilations, lengths, window.strides, strict=True
            )
        )
        result[(..., *places)] += (rows @ columns).reshape(len(x), channels, *lengths)
    return result


def _met(x: Array, gradient: Array, window: Window, groups: int) -> Array:
    seen = window.over(x)
    result = np.zeros((gradient.shape[1], x.shape[1] // groups, *window.shape), np.result_type(x, gradient))
    for batch in _batches(len(x), math.prod(seen.shape[1:])):
        parts = _grouped(gradient[batch], groups) @ _columns(seen[batch], groups).mT
        result += parts.sum(0).reshape(result.shape)
    return result
