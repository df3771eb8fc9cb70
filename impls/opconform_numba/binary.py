"""Elementwise operators of two tensors, and the forward passes of those that broadcast."""

import math

import numpy as np

from opconform import OperatorError
from opconform_numba.arrays import Array, Number, Tensor, is_integer
from opconform_numba.compiler.arithmetic import divide, like
from opconform_numba.compiler.library import log, power
from opconform_numba.formulas import negated, over, plus, times
from opconform_numba.loops.elementwise import Formula, apply, mapped
from opconform_numba.loops.merging import merged
from opconform_numba.loops.movement import copy
from opconform_numba.loops.operands import beside, cells_of
from opconform_numba.requests import Destination, Kernel, backward, forward


def _minus(x: Number, y: Number) -> Number:
    return x - y


def divisor_gradient(out_grad: Number, x: Number, y: Number) -> Number:
    # The square of y would leave the type's range long before the result does.
    return -out_grad * divide(divide(x, y), y)


def _hypot(x: Number, y: Number) -> Number:
    # Only float64 holds this number, and only it needs the library, which does not vectorize.
    if like(x, 1e-60) > 0:
        return math.hypot(x, y)
    wide_x, wide_y = np.float64(x), np.float64(y)
    is_infinite = (abs(wide_x) == np.inf) | (abs(wide_y) == np.inf)
    return like(x, np.inf if is_infinite else math.sqrt(wide_x * wide_x + wide_y * wide_y))


def _leg_gradient(out_grad: Number, leg: Number, other: Number) -> Number:
    return out_grad * (leg / _hypot(leg, other))


def _power(x: Number, y: Number) -> Number:
    # An unstored base is +0, which the library would take out of its vector, one lane at a time.
    is_unstored = (x == 0) & (math.copysign(1, x) > 0) & (y == y)
    result = power(like(x, 1) if is_unstored else x, y)
    return like(x, 0 if y > 0 else math.inf) if is_unstored & (y != 0) else result


def _base_gradient(out_grad: Number, x: Number, y: Number) -> Number:
    return out_grad * (y if y == 0 else y * power(x, y - like(y, 1)))


def _exponent_gradient(out_grad: Number, y: Number, x: Number) -> Number:
    return out_grad * (power(x, y) * log(x))


def _if_at_least(out_grad: Number, x: Number, y: Number) -> Number:
    return out_grad if x >= y else like(out_grad, 0)


def _if_above(out_grad: Number, x: Number, y: Number) -> Number:
    return out_grad if x > y else like(out_grad, 0)


def _is_dense(tensor: Tensor) -> bool:
    return isinstance(tensor, np.ndarray)


def require_nonzero(divisors: Array) -> None:
    if is_integer(divisors.dtype) and not divisors.all():
        raise OperatorError("integer division by zero")


def _divides_integers(formula: Formula, rhs: Tensor) -> bool:
    return formula is over and is_integer(rhs.dtype)


def _on_cells(formula: Formula, lhs: Tensor, rhs: Tensor, to: Destination) -> Array:
    shape = lhs.shape if lhs.shape == rhs.shape else np.broadcast_shapes(lhs.shape, rhs.shape)
    operands = cells_of(lhs, shape), cells_of(rhs, shape)
    return mapped(formula, shape, lhs.dtype, *operands, to=to, divides=_divides_integers(formula, rhs))


def _on_stored(formula: Formula, lhs: Tensor, rhs: Tensor, to: Destination) -> Tensor:
    """On what `lhs` stores, which is everything if it is dense."""
    if _is_dense(lhs):
        return _on_cells(formula, lhs, rhs, to)
    return apply(formula, lhs, beside(lhs, rhs), to=to, divides=_divides_integers(formula, rhs))


def _on_union(formula: Formula, lhs: Tensor, rhs: Tensor, to: Destination) -> Tensor:
    if _is_dense(lhs) or _is_dense(rhs):
        return _on_cells(formula, lhs, rhs, to)
    return to.deliver(merged(formula, lhs, rhs, union=True))


def _on_intersection(formula: Formula, lhs: Tensor, rhs: Tensor, to: Destination) -> Tensor:
    """For a formula whose operands commute."""
    if _is_dense(rhs):
        return _on_stored(formula, lhs, rhs, to)
    if _is_dense(lhs):
        return _on_stored(formula, rhs, lhs, to)
    return to.deliver(merged(formula, lhs, rhs, union=False))


def _register(op: str, visit: Kernel, formula: Formula) -> None:
    @forward(op, "any", "any")
    def elementwise(lhs: Tensor, rhs: Tensor, *, to: Destination) -> Tensor:
        return visit(formula, lhs, rhs, to)


_register("elemwise_add", _on_union, plus)
_register("grad_add", _on_union, plus)
_register("elemwise_sub", _on_union, _minus)
_register("maximum", _on_union, lambda x, y: x if (x > y) | (x != x) else y)
_register("minimum", _on_union, lambda x, y: x if (x < y) | (x != x) else y)
_register("hypot", _on_union, _hypot)
_register("elemwise_mul", _on_intersection, times)
_register("elemwise_div", _on_cells, over)
_register("power", _on_cells, _power)
_register("scatter_elemwise_div", _on_stored, over)
_register("broadcast_add", _on_cells, plus)
_register("broadcast_sub", _on_cells, _minus)
_register("broadcast_mul", _on_stored, times)
_register("broadcast_div", _on_stored, over)


@backward("elemwise_add", "any")
def elemwise_add_backward(out_grad: Tensor, *, of: int, to: Destination) -> Tensor:
    return copy(out_grad, to)


@backward("elemwise_sub", "any")
def elemwise_sub_backward(out_grad: Tensor, *, of: int, to: Destination) -> Tensor:
    return apply(negated, out_grad, to=to) if of else copy(out_grad, to)


@backward("elemwise_mul", "dense", "any", "any")
def elemwise_mul_backward(out_grad: Array, lhs: Tensor, rhs: Tensor, *, of: int, to: Destination) -> Tensor:
    return _on_stored(times, lhs if of else rhs, out_grad, to)


@backward("elemwise_div", "dense", "dense", "dense")
@backward("scatter_elemwise_div", "dense", "dense", "dense")
def elemwise_div_backward(out_grad: Array, lhs: Array, rhs: Array, *, of: int, to: Destination) -> Array:
    require_nonzero(rhs)
    return apply(divisor_gradient, out_grad, lhs, rhs, to=to) if of else apply(over, out_grad, rhs, to=to)


def _gradients(op: str, *formulas: Formula, other_first: bool = False) -> None:
    """Each formula takes the output gradient, its own input and the other one."""

    @backward(op, "dense", "dense", "dense")
    def gradient(out_grad: Array, *inputs: Array, of: int, to: Destination) -> Array:
        first = of ^ other_first
        return apply(formulas[of], out_grad, inputs[first], inputs[1 - first], to=to)


_gradients("power", _base_gradient, _exponent_gradient)
_gradients("hypot", _leg_gradient, _leg_gradient)
_gradients("maximum", _if_at_least, _if_above)
_gradients("minimum", _if_at_least, _if_above, other_first=True)
