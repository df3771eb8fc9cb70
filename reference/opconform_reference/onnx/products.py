"""Products of matrices and tensors."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from opconform import OperatorError, may_round
from opconform.definitions.estimates import computed_in, plain
from opconform_reference.sparse import Array

Shape = tuple[int, ...]


def matmul(a: Array, b: Array) -> Array:
    return a @ b


def gemm(a: Array, b: Array, c: Array | None, alpha: float, beta: float, transA: bool, transB: bool) -> Array:
    if a.dtype.kind in "iu":
        alpha, beta = (np.int64(factor).astype(a.dtype) for factor in (alpha, beta))
    product = (a.mT if transA and a.ndim > 1 else a) @ (b.T if transB else b)
    product = product if plain(alpha) == 1 else alpha * product
    if c is None or plain(beta) == 0:
        return product
    return may_round(product) + (c if plain(beta) == 1 else beta * c)


def rows_of_product(shape: Shape, transA: bool) -> Shape:
    """The axes of Gemm's `A` that its result keeps."""
    return (*shape[:-2], shape[-1]) if transA and len(shape) > 1 else shape[:-1]


def einsum(*operands: Array, equation: str, dtypes: Mapping[str, str]) -> Array:
    def product(*operands: Array) -> tuple[Array]:
        # NumPy would choose its own order for more than two, and the error bound follows the written one.
        return (np.einsum(equation.replace(" ", ""), *operands, optimize=len(operands) == 2),)

    sums_first = "->" in equation and any(equation.count(one) == 1 for one in equation if one.isalpha())
    if len(operands) + sums_first > 2:  # It takes several steps.
        return computed_in(dtypes["Inputs0"], product, *operands)[0]
    return product(*operands)[0]


def einsum_shape(equation: str, shapes: Sequence[Shape]) -> Shape:
    terms, arrow, written = equation.replace(" ", "").partition("->")
    if len(terms.split(",")) != len(shapes):
        raise OperatorError(f"the equation '{equation}' does not have {len(shapes)} terms")
    lengths, hidden = dict[str, int](), list[Shape]()
    for term, shape in zip(terms.split(","), shapes, strict=True):
        before, dots, after = _parts_of(term)
        if len(shape) < len(before + after) or (not dots and len(shape) > len(before)):
            raise OperatorError(f"the term '{term}' does not fit the shape {shape}")
        end = len(shape) - len(after)
        hidden += [shape[len(before) : end]] * bool(dots)
        for label, n in zip(before + after, shape[: len(before)] + shape[end:], strict=True):
            if lengths.setdefault(label, n) != n:
                raise OperatorError(f"the label {label} has the lengths {lengths[label]} and {n}")
    if len({len(shape) for shape in hidden}) > 1 or any(
        len({*axis} - {1}) > 1 for axis in zip(*hidden, strict=True)
    ):
        raise OperatorError(f"the ellipses must have equally many axes, which broadcast, not {hidden}")
    once = "".join(sorted(label for label in lengths if terms.count(label) == 1))
    before, dots, after = _parts_of(written) if arrow else ("", "...", once)
    if len({*before, *after} & {*lengths}) < len(before + after) or (any(hidden) and not dots):
        raise OperatorError(
            f"the result of '{equation}' must have distinct labels of the terms, and their ellipsis"
        )
    middle = np.broadcast_shapes(*hidden)
    return (*(lengths[label] for label in before), *middle, *(lengths[label] for label in after))


def _parts_of(term: str) -> tuple[str, ...]:
    """The labels before the ellipsis, the ellipsis, and those after it."""
    if not (parts := re.fullmatch(r"([A-Za-z]*)(\.\.\.)?([A-Za-z]*)", term)):
        raise OperatorError(f"the term '{term}' must be letters, with at most one ellipsis")
    return parts.groups("")
