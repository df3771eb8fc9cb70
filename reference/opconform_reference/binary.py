"""Elementwise operators of two tensors. A dense operand may also be one that is broadcast."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from opconform import OperatorError
from opconform_reference.identity import copy
from opconform_reference.scalar import quotient
from opconform_reference.sparse import (
    Array,
    Tensor,
    data_of,
    dense,
    is_sparse,
    on_union,
    values_beside,
    with_data,
)

Formula: TypeAlias = Callable[[Array, Array], Array]
Gradients: TypeAlias = tuple[Tensor, Tensor]


def _keeping_zeros(formula: Formula, lhs: Tensor, rhs: Tensor) -> Tensor:
    """A formula that makes zero of two zeros."""
    if is_sparse(lhs) and type(lhs) is type(rhs):
        return on_union(formula, lhs, rhs)
    return formula(dense(lhs), dense(rhs))


def _on_stored(formula: Formula, lhs: Tensor, rhs: Tensor) -> Tensor:
    """A formula on what `lhs` stores, which is everything if it is dense."""
    if is_sparse(lhs):
        return with_data(lhs, formula(lhs.data, values_beside(lhs, rhs)))
    return formula(lhs, rhs)


def elemwise_add(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _keeping_zeros(np.add, lhs, rhs)


def elemwise_add_backward(out_grad: Tensor) -> Gradients:
    return copy(out_grad), copy(out_grad)


def elemwise_sub(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _keeping_zeros(np.subtract, lhs, rhs)


def elemwise_sub_backward(out_grad: Tensor) -> Gradients:
    return copy(out_grad), with_data(out_grad, -data_of(out_grad))


def elemwise_mul(lhs: Tensor, rhs: Tensor) -> Tensor:
    if is_sparse(lhs) and is_sparse(rhs):
        product = on_union(np.multiply, lhs, rhs)
        both = on_union(np.logical_and, *(with_data(t, np.ones(t.data.shape, bool)) for t in (lhs, rhs)))
        return with_data(product, np.where(both.data, product.data, 0))
    return _on_stored(np.multiply, *((rhs, lhs) if is_sparse(rhs) else (lhs, rhs)))


def elemwise_mul_backward(out_grad: Array, lhs: Tensor, rhs: Tensor) -> Gradients:
    return elemwise_mul(out_grad, rhs), elemwise_mul(out_grad, lhs)


def _divide(a: Array, b: Array) -> Array:
    if a.dtype.kind in "iu" and a.size and not b.all():
        raise OperatorError("integer division by zero")
    return quotient(a, b)


def _times_reciprocal(a: Array, b: Array) -> Array:
    return a * (1 / b)


def elemwise_div(lhs: Tensor, rhs: Tensor) -> Array:
    return _divide(dense(lhs), dense(rhs))


def elemwise_div_by_reciprocal(lhs: Tensor, rhs: Tensor) -> Array:
    return _times_reciprocal(dense(lhs), dense(rhs))


def scatter_elemwise_div(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _on_stored(_divide, lhs, rhs)


def scatter_elemwise_div_by_reciprocal(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _on_stored(_times_reciprocal, lhs, rhs)


def elemwise_div_backward(out_grad: Array, lhs: Array, rhs: Array) -> Gradients:
    return _divide(out_grad, rhs), -out_grad * _divide(_divide(lhs, rhs), rhs)


def elemwise_div_backward_by_square(out_grad: Array, lhs: Array, rhs: Array) -> Gradients:
    return out_grad * (1 / rhs), -out_grad * lhs / (rhs * rhs)


def power(lhs: Tensor, rhs: Tensor) -> Array:
    return np.power(dense(lhs), dense(rhs))


def power_backward(out_grad: Array, lhs: Array, rhs: Array) -> Gradients:
    slope = np.where(rhs == 0, 0, rhs * np.power(lhs, rhs - 1))
    return out_grad * slope, out_grad * (np.power(lhs, rhs) * np.log(lhs))


def maximum(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _keeping_zeros(np.maximum, lhs, rhs)


def maximum_backward(out_grad: Array, lhs: Array, rhs: Array) -> Gradients:
    return np.where(lhs >= rhs, out_grad, 0), np.where(lhs < rhs, out_grad, 0)


def maximum_backward_by_mask(out_grad: Array, lhs: Array, rhs: Array) -> Gradients:
    return out_grad * (lhs >= rhs), out_grad * (lhs < rhs)


def minimum(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _keeping_zeros(np.minimum, lhs, rhs)


def minimum_backward(out_grad: Array, lhs: Array, rhs: Array) -> Gradients:
    return maximum_backward(out_grad, rhs, lhs)


def minimum_backward_by_mask(out_grad: Array, lhs: Array, rhs: Array) -> Gradients:
    return maximum_backward_by_mask(out_grad, rhs, lhs)


def hypot(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _keeping_zeros(np.hypot, lhs, rhs)


def hypot_backward(out_grad: Array, lhs: Array, rhs: Array) -> Gradients:
    length = np.hypot(lhs, rhs)
    return out_grad * (lhs / length), out_grad * (rhs / length)


def hypot_backward_dividing_last(out_grad: Array, lhs: Array, rhs: Array) -> Gradients:
    length = np.hypot(lhs, rhs)
    return out_grad * lhs / length, out_grad * rhs / length
