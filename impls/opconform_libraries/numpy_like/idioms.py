"""Operators that are written the same way for NumPy arrays and for the sparse arrays of both libraries."""

import operator
from collections.abc import Callable
from functools import reduce
from itertools import zip_longest
from typing import TypeAlias

import numpy as np

from opconform import Backend
from opconform_libraries.numpy_like import FLOATS, INTEGERS, NUMBERS, Array

Axes: TypeAlias = int | tuple[int, ...] | None
Bounds: TypeAlias = tuple[int | None, ...]


def with_scalar(function: Callable[[Array, float], Array]) -> Callable[..., Array]:
    return lambda data, *, scalar: function(data, scalar)


COMPARISONS = {
    "equal_scalar": with_scalar(operator.eq),
    "not_equal_scalar": with_scalar(operator.ne),
    "greater_scalar": with_scalar(operator.gt),
    "greater_equal_scalar": with_scalar(operator.ge),
    "lesser_scalar": with_scalar(operator.lt),
    "lesser_equal_scalar": with_scalar(operator.le),
}


def register_csr_idioms(backend: Backend) -> None:
    """Those that take csr and give csr."""
    kernels = {
        **COMPARISONS,
        "copy": copy,
        "scatter_plus_scalar": on_stored_values(operator.iadd),
        "scatter_minus_scalar": on_stored_values(operator.isub),
        "slice": window,
    }
    for op, function in kernels.items():
        backend.kernel(op, "csr", dtypes=NUMBERS)(function)
    backend.kernel("cast_storage", "csr", dtypes=NUMBERS, when="stype == 'csr'")(copy)
    backend.kernel("quadratic", "csr", dtypes=FLOATS)(quadratic)
    backend.kernel("take", "csr", "dense", dtypes={"a": NUMBERS, "indices": INTEGERS})(_take_rows)


def copy(data: Array, **_: object) -> Array:
    return data.copy()


def quadratic(data: Array, *, a: float, b: float, c: float) -> Array:
    return a * data**2 + b * data + c


def add_n(*args: Array, num_args: int | None) -> Array:
    return reduce(operator.add, args) if len(args) > 1 else args[0].copy()


def window(data: Array, *, begin: Bounds, end: Bounds, step: Bounds) -> Array:
    return data[tuple(slice(*bounds) for bounds in zip_longest(begin, end, step))]


def total(data: Array, *, axis: Axes, **_: object) -> Array:
    return data.sum(axis=only_axis(axis))


def mean(data: Array, *, axis: Axes, **_: object) -> Array:
    return data.mean(axis=only_axis(axis))


def only_axis(axis: Axes) -> int | None:
    """The `axis` of a reduction over csr, which names one axis or none."""
    return next(iter(axis), None) if isinstance(axis, tuple) else axis


def positions(indices: Array, length: int, mode: str) -> Array:
    """What to subscript with, since only `ndarray.take` has a `mode`."""
    if mode == "raise":
        return indices
    wide = indices.astype(np.intp, copy=False)
    return wide % length if mode == "wrap" else wide.clip(0, length - 1)


def _take_rows(a: Array, indices: Array, *, axis: int, mode: str) -> Array:
    return a[positions(indices, a.shape[0], mode)]


def on_stored_values(update: Callable[[Array, float], object]) -> Callable[..., Array]:
    def shift(data: Array, *, scalar: float) -> Array:
        result = data.copy()
        update(result.data, scalar)
        return result

    return shift
