"""What the adapters of SciPy and pydata sparse share, as both libraries spell their operators like NumPy."""

import importlib
import importlib.util
import math
import operator
import pkgutil
from collections.abc import Callable
from functools import partial, reduce
from itertools import zip_longest
from typing import Any, TypeAlias

import numpy as np

from opconform import Backend, Unavailable

Array: TypeAlias = Any
"""A NumPy array, or a sparse array of either library."""

Axes: TypeAlias = int | tuple[int, ...] | None
Bounds: TypeAlias = tuple[int | None, ...]

FLOATS = ("float32", "float64")
INTEGERS = ("int32", "int64", "int8", "uint8")
NUMBERS = (*FLOATS, *INTEGERS)

COMPARISONS = {
    "equal_scalar": operator.eq,
    "not_equal_scalar": operator.ne,
    "greater_scalar": operator.gt,
    "greater_equal_scalar": operator.ge,
    "lesser_scalar": operator.lt,
    "lesser_equal_scalar": operator.le,
}


def require(library: str) -> None:
    if importlib.util.find_spec(library) is None:
        raise Unavailable(f"{library} is not installed: pip install '.[{library}]' in opconform's checkout")


def import_kernels(package: str) -> None:
    """A module registers its kernels when it is imported."""
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        importlib.import_module(f"{package}.{module.name}")


def register_shared(backend: Backend) -> None:
    """The csr kernels that read the same in both libraries."""
    kernel = partial(backend.kernel, dtypes=NUMBERS)
    float_kernel = partial(backend.kernel, dtypes=FLOATS)

    kernel("abs", "csr")(operator.abs)
    kernel("negative", "csr")(operator.neg)
    kernel("square", "csr")(lambda data: data**2)
    kernel("copy", "csr")(lambda data: data.copy())
    float_kernel("quadratic", "csr")(quadratic)
    for name, comparison in COMPARISONS.items():
        kernel(name, "csr")(with_scalar(comparison))

    kernel("grad_add", "csr", "csr")(operator.add)
    kernel("add_n", "csr|dense...", when="any(one.stype == 'csr' for one in args)")(add_n)
    for name, function in {"add": operator.add, "sub": operator.sub}.items():
        kernel(f"elemwise_{name}", "csr", "csr")(function)
        for storage in (("csr", "dense"), ("dense", "csr")):
            kernel(f"elemwise_{name}", *storage)(function)
            kernel(f"broadcast_{name}", *storage)(function)

    kernel("sum", "csr")(total)
    float_kernel("mean", "csr")(mean)
    kernel("slice", "csr")(lambda data, **bounds: data[window(**bounds)])
    float_kernel("dot", "csr", "dense", when="not transpose_a or forward_stype == 'dense'")(matrix_product)
    float_kernel("dot", "dense", "csr", when="transpose_b or forward_stype == 'dense'")(matrix_product)


def with_scalar(function: Callable[[Array, float], Array]) -> Callable[..., Array]:
    return lambda data, *, scalar: function(data, scalar)


def quadratic(data: Array, *, a: float, b: float, c: float) -> Array:
    return a * data**2 + b * data + c


def add_n(*args: Array, num_args: int | None) -> Array:
    return reduce(operator.add, args) if len(args) > 1 else args[0].copy()


def matrix_product(lhs: Array, rhs: Array, *, transpose_a: bool, transpose_b: bool, **_: object) -> Array:
    return (lhs.T if transpose_a else lhs) @ (rhs.T if transpose_b else rhs)


def total(data: Array, *, axis: Axes, **_: object) -> Array:
    return data.sum(axis=only_axis(axis))


def mean(data: Array, *, axis: Axes, **_: object) -> Array:
    return data.mean(axis=only_axis(axis))


def only_axis(axis: Axes) -> int | None:
    """The `axis` of a reduction over csr, which names one axis or none."""
    return next(iter(axis), None) if isinstance(axis, tuple) else axis


def window(*, begin: Bounds, end: Bounds, step: Bounds) -> tuple[slice, ...]:
    return tuple(slice(*bounds) for bounds in zip_longest(begin, end, step))


def scaled_per_element(error: Array, grad_scale: float) -> Array:
    """A regression output's gradient, in the memory of its `error`."""
    error *= np.divide(grad_scale, math.prod(error.shape[1:]), dtype=error.dtype)
    return error
