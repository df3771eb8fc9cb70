"""Samples of error for sums and products, as large as those of the least accurate right way to add.

That way is one accumulator, which is truncated after every second term. Sums in pairs, split sums and the
longer blocks of tensor cores all err less.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from opconform.judge.bounds.arithmetic import TF32_UNIT
from opconform.judge.bounds.chunks import in_chunks
from opconform.judge.bounds.estimate import lifted
from opconform.judge.bounds.sums import scattering
from opconform.judge.noise.array import LEAST_ERROR, Noisy, narrowed, rule, stepped
from opconform.judge.noise.elementwise import ROUNDING, TRUNCATION
from opconform.tensors.containers import Array
from opconform.tracing.composites import count_along

_BLOCK = 2
_UNSHARED = 0.3
"""In a softmax, the errors of the sum partly cancel those of its terms. They do not in a kernel that computes
the terms twice, or goes through a logarithm. So this fraction of them is added again as independent noise."""
Product = Callable[[Array, Array], Array]


def _summed(carried: Noisy, squares: Array, terms: Any, felt: Any) -> Noisy:
    """Add a sum's own rounding to `carried`, which has the errors of its terms.

    `squares` is the sum of the terms' squares. `felt` counts the terms that can change the accumulator.
    """
    plain = (Noisy(array, [], carried.arithmetic) for array in (squares, terms, np.minimum(felt, terms)))
    return _accumulated(carried, *plain)


@in_chunks
def _accumulated(carried: Noisy, *plain: Noisy) -> Noisy:
    squares, terms, felt = (x.value for x in plain)
    value, unit = carried.value, carried.arithmetic.sum_unit
    truncations = np.minimum(felt, terms / _BLOCK)
    # The partial sums are a random walk that ends at the result. The variance of rounding grows with their
    # squares. Truncation errs in proportion to their sum, which is part random and part a bias.
    rounding = ROUNDING**2 * (squares + felt * (squares / 2 + value**2 / 3))
    own = unit * np.sqrt(rounding + (TRUNCATION * truncations) ** 2 * squares / 12) + LEAST_ERROR
    result = stepped(value, [(None, carried)], own, value * (unit * TRUNCATION / 2) * truncations)
    result.additions = float(np.fmax.reduce(truncations, axis=None, initial=0))
    return result


def _linear(total: Callable[[Array], Array], x: Noisy, terms: Any, felt: Array | None = None) -> Noisy:
    carried = Noisy(total(x.value), list(map(total, x.errors)), x.arithmetic)
    if not x.arithmetic.samples:
        return carried
    if carried.errors:
        carried = stepped(carried.value, [(None, carried)], carried.deviation() * _UNSHARED)
    felt = total(narrowed(x.value != 0)) if felt is None else felt
    return _summed(carried, total(x.value**2), terms, felt)


def _felt_along(x: Noisy, axis: Any, keepdims: bool) -> Array:
    """Count the terms that can change the accumulator. One below its last place counts as a fraction."""
    magnitude = np.abs(x.value)
    last_place = magnitude.sum(axis, keepdims=True) * x.arithmetic.sum_unit
    return np.fmin(magnitude / last_place, 1).sum(axis, keepdims=keepdims)


@rule(np.sum)
def _sum(x: Noisy, axis: Any = None, *, keepdims: bool = False) -> Noisy:
    total = partial(np.sum, axis=axis, keepdims=keepdims)
    return _linear(total, x, count_along(x, axis), _felt_along(x, axis, keepdims))


@rule(np.cumsum)
def _cumsum(x: Noisy, axis: int | None = None) -> Noisy:
    return _linear(partial(np.cumsum, axis=axis), x, np.cumsum(np.ones(x.shape, np.float32), axis))


@rule((np.add, "at"))
def _add_at(target: Noisy, key: Any, given: Any) -> None:
    scatter, terms = scattering(target, key)
    added = _linear(scatter, target.alike(given), terms)
    target[...] = target + added if target.value.any() else added


@in_chunks
def _in_tf32(x: Noisy) -> Noisy:
    lost = x.value * (TF32_UNIT / 2 * TRUNCATION)
    return stepped(x.value, [(None, x)], np.abs(lost), lost)


@rule("bilinear")
def _bilinear(product: Product, a: Noisy, b: Noisy, terms: Any) -> Noisy:
    a, b = (_in_tf32(x) if x.arithmetic.tf32 else x for x in (a, b))
    value, left, right = product(a.value, b.value), narrowed(a.value), narrowed(b.value)
    if not a.arithmetic.samples:
        return Noisy(value, [], a.arithmetic)
    errors = [product(error, right) for error in a.errors]
    if b.errors:
        more = (product(left, error) for error in b.errors)
        errors = (
            [np.add(x, y, out=x if np.ndim(x) else None) for x, y in zip(errors, more, strict=True)]
            if errors
            else list(more)
        )
    squares, felt = product(np.square(a.value), np.square(b.value)), terms
    if any(np.count_nonzero(x) < 0.75 * x.size for x in (left, right)):
        felt = product(narrowed(left != 0), narrowed(right != 0))
    if product is np.matmul and a.errors and a.ndim > 1 and b.ndim > 1 and a.size and b.size:
        # After a sharp softmax only a few terms matter, unless the large weights are multiplied by zeros.
        reach = np.abs(left).sum(-1, keepdims=True) * np.abs(right).max(-2, keepdims=True)
        felt = np.fmin(felt, _felt_along(a, -1, keepdims=True) * np.maximum(reach / np.sqrt(squares), 1))
    return _summed(Noisy(value, list(map(narrowed, errors)), a.arithmetic), squares, terms, felt)


@rule(np.matmul)
def _matmul(a: Noisy, b: Noisy) -> Any:
    return _bilinear(np.matmul, a, b, a.shape[-1])


@rule(np.dot)
def _dot(a: Any, b: Any) -> Any:
    a, b = lifted(a, b)
    return _bilinear(np.dot, a, b, a.shape[-1] if a.ndim and b.ndim else 1)
