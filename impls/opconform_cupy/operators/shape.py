"""concat and slice."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise, zip_longest
from typing import TypeAlias

import numpy as np

from opconform import Csr
from opconform_cupy.operators.registry import backward, forward, gradient
from opconform_cupy.primitives.declarations import ELEMENT_WORDS, WORD_OF_SIZE, declare
from opconform_cupy.primitives.destination import Destination
from opconform_cupy.primitives.layout import Tensor, contiguous, copy_into
from opconform_cupy.primitives.patterns import empty_csr, entry_threads
from opconform_cupy.primitives.positions import new_marks
from opconform_cupy.runtime.gpu import Gpu
from opconform_cupy.runtime.parameters import Array, DType

Bounds: TypeAlias = tuple[int | None, ...]
Window: TypeAlias = tuple[slice, ...]

_PLACE_PATTERN = declare("shape.cu", "place_pattern")
_FIND_WINDOW = declare("shape.cu", "find_window")
_FILL_WINDOW = declare("shape.cu", "fill_window", ELEMENT_WORDS)


@forward("concat", "dense...")
def concat(gpu: Gpu, to: Destination, *data: Array, num_args: int, dim: int) -> Array:
    shape = list(data[0].shape)
    shape[dim] = sum(part.shape[dim] for part in data)
    whole = _blank(to, shape, data[0].dtype)
    for part, band in zip(data, _bands(data, dim), strict=True):
        copy_into(gpu, whole[band], part)
    return _filled(to, whole)


@forward("concat", "csr...")
def concat_csr_rows(gpu: Gpu, to: Destination, *data: Csr, num_args: int, dim: int) -> Csr:
    shape = sum(part.shape[0] for part in data), data[0].shape[1]
    whole, top, first = empty_csr(gpu, shape, sum(part.data.size for part in data), data[0].dtype), 0, 0
    for part in data:
        rows, stored = part.shape[0], part.data.size
        copy_into(gpu, whole.data[first : first + stored], part.data)
        gpu.launch_over(max(rows + 1, stored), _PLACE_PATTERN, whole, contiguous(gpu, part), top, first)
        top, first = top + rows, first + stored
    return whole


@backward("concat", "dense", "any...")
def concat_backward(
    gpu: Gpu, to: Sequence[Destination | None], out_grad: Array, *data: Tensor, num_args: int, dim: int
) -> list[Array | None]:
    return [one and _copied(one, out_grad[band]) for one, band in zip(to, _bands(data, dim), strict=True)]


@forward("slice", "dense")
def slice_dense(gpu: Gpu, to: Destination, data: Array, *, begin: Bounds, end: Bounds, step: Bounds) -> Array:
    return _copied(to, data[_window(begin, end, step)])


@forward("slice", "csr")
def slice_csr(gpu: Gpu, to: Destination, data: Csr, *, begin: Bounds, end: Bounds, step: Bounds) -> Csr:
    data, cuts = contiguous(gpu, data), (*_window(begin, end, step), slice(None), slice(None))
    down, across = range(data.shape[0])[cuts[0]], range(data.shape[1])[cuts[1]]
    firsts, marks = gpu.empty(len(down), np.int64), new_marks(gpu, len(down))
    extents = down.start, len(down), across.start, across.stop
    gpu.launch_over(len(down), _FIND_WINDOW, firsts, marks, data, *extents)
    starts = gpu.cumsum(marks)
    window = empty_csr(gpu, (len(down), len(across)), gpu.last(starts), data.dtype)
    gpu.launch_over(
        max(entry_threads(window.data.size), starts.size),
        _FILL_WINDOW[WORD_OF_SIZE[data.data.itemsize]],
        *(window.data, replace(window, indptr=starts), window.indptr),
        *(data.data, data.indices, firsts, across.start),
    )
    return window


@gradient("slice", "dense", "any")
def slice_backward(
    gpu: Gpu, to: Destination, out_grad: Array, data: Tensor, *, begin: Bounds, end: Bounds, step: Bounds
) -> Array:
    whole = gpu.clear(_blank(to, data.shape, out_grad.dtype))
    copy_into(gpu, whole[_window(begin, end, step)], out_grad)
    return _filled(to, whole)


def _window(begin: Bounds, end: Bounds, step: Bounds) -> Window:
    return tuple(slice(*bounds) for bounds in zip_longest(begin, end, step))


def _bands(parts: Sequence[Tensor], dim: int) -> list[Window]:
    """Where each part lies in the whole."""
    leading = (slice(None),) * (dim % len(parts[0].shape))
    edges = accumulate((part.shape[dim] for part in parts), initial=0)
    return [(*leading, slice(first, last)) for first, last in pairwise(edges)]


def _blank(to: Destination, shape: Sequence[int], dtype: DType) -> Array:
    """An array for copies to overwrite, since they cannot add. It goes to `_filled`."""
    return to.gpu.empty(shape, dtype) if to.adds else to.open(shape, dtype)


def _filled(to: Destination, array: Array) -> Array:
    return to.deliver(array, array.dtype) if to.adds else to.close(array)


def _copied(to: Destination, view: Array) -> Array:
    return _filled(to, copy_into(to.gpu, _blank(to, view.shape, view.dtype), view))
