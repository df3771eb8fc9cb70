"""Broadcast shapes and gradients. The forward passes are those of the elementwise operators."""

from itertools import zip_longest
from typing import TypeAlias

import numpy as np

from opconform_reference import binary
from opconform_reference.binary import Gradients
from opconform_reference.sparse import Array, Tensor

Shape: TypeAlias = tuple[int, ...]


def _paired(a: Shape, b: Shape) -> list[tuple[int, int]]:
    return list(zip_longest(a[::-1], b[::-1], fillvalue=1))[::-1]


def are_compatible(a: Shape, b: Shape) -> bool:
    return all(m == n or 1 in (m, n) for m, n in _paired(a, b))


def broadcast_shape(a: Shape, b: Shape) -> Shape:
    """Unlike NumPy's, it takes shapes of more than 2⁶³ elements, as a sparse tensor may have."""
    return tuple(n if m == 1 else m for m, n in _paired(a, b))


def _summed_like(terms: Array, tensor: Tensor) -> Array:
    axes = tuple(at for at, (m, n) in enumerate(_paired(terms.shape, tuple(tensor.shape))) if m != n)
    return (np.sum(terms, axis=axes) if axes else terms.copy()).reshape(tensor.shape)


def _summed(terms: Gradients, lhs: Tensor, rhs: Tensor) -> Gradients:
    return _summed_like(terms[0], lhs), _summed_like(terms[1], rhs)


def broadcast_add_backward(out_grad: Array, lhs: Tensor, rhs: Tensor) -> Gradients:
    return _summed((out_grad, out_grad), lhs, rhs)


def broadcast_sub_backward(out_grad: Array, lhs: Tensor, rhs: Tensor) -> Gradients:
    return _summed((out_grad, -out_grad), lhs, rhs)


def broadcast_mul_backward(out_grad: Array, lhs: Array, rhs: Array) -> Gradients:
    return _summed(binary.elemwise_mul_backward(out_grad, lhs, rhs), lhs, rhs)


def broadcast_div_backward(out_grad: Array, lhs: Array, rhs: Array) -> Gradients:
    return _summed(binary.elemwise_div_backward(out_grad, lhs, rhs), lhs, rhs)


def broadcast_div_backward_by_square(out_grad: Array, lhs: Array, rhs: Array) -> Gradients:
    return _summed(binary.elemwise_div_backward_by_square(out_grad, lhs, rhs), lhs, rhs)


def broadcast_div_backward_dividing_last(out_grad: Array, lhs: Array, rhs: Array) -> Gradients:
    return _summed_like(out_grad / rhs, lhs), -_summed_like(out_grad * lhs, rhs) / (rhs * rhs)
