"""A tensor with scalar attributes."""

import math
import operator
from collections.abc import Callable

import numpy as np

from opconform_numba.arrays import DType, Number, Tensor, as_scalar, is_integer
from opconform_numba.bsr import as_dense
from opconform_numba.compiler.arithmetic import like
from opconform_numba.coo import as_csr
from opconform_numba.formulas import over, times
from opconform_numba.gradients import copied_gradient, zero_gradient
from opconform_numba.loops.elementwise import Formula, apply
from opconform_numba.loops.operands import on_cells
from opconform_numba.requests import Destination, Kernel, backward, forward

_EVERY = "any|coo|bsr"
"""These kernels look only at the values, so any storage type will do."""


def _on_stored_values(formula: Formula, *names: str) -> Kernel:
    """A kernel for either direction. The formula takes an element of each tensor, then these attributes."""

    def with_scalars(*tensors: Tensor, to: Destination, **attributes: float) -> Tensor:
        scalars = (as_scalar(attributes[name], tensors[0].dtype) for name in names)
        return apply(formula, *tensors, *scalars, to=to)

    return with_scalars


def _linear(op: str, formula: Formula) -> Kernel:
    """An operator that is linear in the tensor, and so its own backward pass."""
    return forward(op, _EVERY)(backward(op, "any")(_on_stored_values(formula, "scalar")))


def _shift(op: str, formula: Formula) -> None:
    """An operator that reaches unstored cells, and its `scatter` form, which does not."""
    scatter = forward(f"scatter_{op}", _EVERY)(_on_stored_values(formula, "scalar"))
    copied_gradient(f"scatter_{op}")
    copied_gradient(op)

    @forward(op, _EVERY)
    def shifted(data: Tensor, *, scalar: float, to: Destination) -> Tensor:
        if scalar == 0:
            return scatter(data, scalar=scalar, to=to)
        return on_cells(formula, as_dense(as_csr(data)), scalars=(as_scalar(scalar, data.dtype),), to=to)


def _by_order(x: Number, pivot: Number, below: Number, at: Number, above: Number, nan: Number) -> Number:
    return below if x < pivot else above if x > pivot else at if x == pivot else nan


def _nearest_integer(scalar: float, dtype: DType) -> int:
    """No integer of the type lies strictly between this one and the scalar."""
    limits = np.iinfo(dtype)
    return 0 if math.isnan(scalar) else math.floor(min(max(scalar, limits.min), limits.max))


def _comparison(op: str, holds: Callable[[float, float], bool]) -> None:
    """All six share one loop, which is told the result on each side of a pivot. Python decides it exactly."""
    zero_gradient(op)

    @forward(op, _EVERY)
    def compare(data: Tensor, *, scalar: float, to: Destination) -> Tensor:
        if is_integer(data.dtype):
            pivot: float = _nearest_integer(scalar, data.dtype)
            results = [holds(pivot + step, scalar) for step in (-1, 0, 1, 0)]
        else:
            pivot, results = scalar, [holds(x, 0) for x in (-1, 0, 1, math.nan)]
        return apply(_by_order, data, *(as_scalar(number, data.dtype) for number in (pivot, *results)), to=to)


backward("gradientmultiplier", "any")(_linear("mul_scalar", times))
_linear("div_scalar", over)
_shift("plus_scalar", lambda x, scalar: x + scalar)
_shift("minus_scalar", lambda x, scalar: x - scalar)

_comparison("equal_scalar", operator.eq)
_comparison("not_equal_scalar", operator.ne)
_comparison("greater_scalar", operator.gt)
_comparison("greater_equal_scalar", operator.ge)
_comparison("lesser_scalar", operator.lt)
_comparison("lesser_equal_scalar", operator.le)


def _clip(x: Number, low: Number, high: Number) -> Number:
    return low if x < low else high if x > high else x


def _clip_gradient(g: Number, x: Number, low: Number, high: Number) -> Number:
    return like(g, 0) if (x < low) | (x > high) else g


forward("clip", _EVERY)(_on_stored_values(_clip, "a_min", "a_max"))
backward("clip", "dense", "dense")(_on_stored_values(_clip_gradient, "a_min", "a_max"))
forward("quadratic", _EVERY)(_on_stored_values(lambda x, a, b, c: (a * x + b) * x + c, "a", "b", "c"))
backward("quadratic", "dense", "dense")(_on_stored_values(lambda g, x, a, b: g * ((a + a) * x + b), "a", "b"))
