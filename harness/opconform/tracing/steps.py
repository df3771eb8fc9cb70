"""The derivative of each basic operation."""

import importlib
import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from opconform.tensors.containers import Array
from opconform.tensors.dtypes import compute_dtype
from opconform.tracing.composites import axes_of
from opconform.tracing.stand_in import StandIn, centre, either, possibly, registrar, surely
from opconform.tracing.tape import RULES, Step, Traced

rule = registrar(RULES)

_ERF_SLOPE = 2 / math.sqrt(math.pi)


def _shared(g: Array, share: Array, is_tie: Array) -> Array:
    """An operand's share of the gradient. The reference splits a tie evenly, but any split is accepted."""
    part = np.where(share == 1, g, np.where(share == 0, 0, g * share))
    return either(part, np.where(is_tie, g, part), np.where(is_tie, 0, part)) if np.any(is_tie) else part


def _if_larger(g: Array, a: Array, b: Array) -> Array:
    share = (centre(a) > centre(b)) + (centre(a) == centre(b)) / 2
    return _shared(g, share, possibly(a == b))


def _in_divisor(g: Array, y: Array, a: Array, b: Array) -> Array:
    """The divisor's gradient. Kernels may square or cube the divisor, so their overflow is accepted too."""
    part = -(g * y) / b
    is_vast = abs(centre(b)) > float(np.finfo(compute_dtype(b.dtype)).max) ** 0.25
    if not (isinstance(part, StandIn) and np.any(is_vast)):
        return part
    closed = -(g * a) / (b * b), -(g * a) * b / (b * b * b)
    return either(part, *(np.where(is_vast, one, part) for one in closed))


# One function for each operand. It computes that operand's gradient from the result's gradient `g`, the
# result `y` and the operands.
_SLOPES: dict[Any, Sequence[Callable[..., Array]]] = {
    np.add: [lambda g, y, a, b: g, lambda g, y, a, b: g],
    np.subtract: [lambda g, y, a, b: g, lambda g, y, a, b: -g],
    np.multiply: [lambda g, y, a, b: g * b, lambda g, y, a, b: g * a],
    np.divide: [lambda g, y, a, b: g / b, _in_divisor],
    np.power: [lambda g, y, a, b: g * b * a ** _less_one(b), lambda g, y, a, b: g * y * np.log(a)],
    np.hypot: [lambda g, y, a, b: g * a / y, lambda g, y, a, b: g * b / y],
    np.maximum: [lambda g, y, a, b: _if_larger(g, a, b), lambda g, y, a, b: _if_larger(g, b, a)],
    np.minimum: [lambda g, y, a, b: _if_larger(g, b, a), lambda g, y, a, b: _if_larger(g, a, b)],
    np.negative: [lambda g, y, x: -g],
    np.absolute: [lambda g, y, x: _if_larger(g, x, -x) - _if_larger(g, -x, x)],
    np.sqrt: [lambda g, y, x: g / (2 * y)],
    np.cbrt: [lambda g, y, x: g / (3 * y * y)],
    np.exp2: [lambda g, y, x: g * y * math.log(2)],
    np.expm1: [lambda g, y, x: g * either(np.exp(x), y + 1)],
    np.log: [lambda g, y, x: g / x],
    np.log2: [lambda g, y, x: g / (x * math.log(2))],
    np.log10: [lambda g, y, x: g / (x * math.log(10))],
    np.log1p: [lambda g, y, x: g / (1 + x)],
    np.sin: [lambda g, y, x: g * np.cos(x)],
    np.cos: [lambda g, y, x: -g * np.sin(x)],
    np.tan: [lambda g, y, x: g * (1 + y * y)],
    np.arcsin: [lambda g, y, x: g / np.sqrt(1 - x * x)],
    np.arccos: [lambda g, y, x: -g / np.sqrt(1 - x * x)],
    np.arctan: [lambda g, y, x: g / (1 + x * x)],
    np.sinh: [lambda g, y, x: g * np.cosh(x)],
    np.cosh: [lambda g, y, x: g * np.sinh(x)],
    np.tanh: [lambda g, y, x: g * (1 - y * y)],
    np.arcsinh: [lambda g, y, x: g / np.sqrt(x * x + 1)],
    np.arccosh: [lambda g, y, x: g / np.sqrt(x * x - 1)],
    np.arctanh: [lambda g, y, x: g / (1 - x * x)],
    "erf": [lambda g, y, x: g * _ERF_SLOPE * np.exp(-x * x)],
    "erfc": [lambda g, y, x: -g * _ERF_SLOPE * np.exp(-x * x)],
}
_SLOPES |= {np.fmax: _SLOPES[np.maximum], np.fmin: _SLOPES[np.minimum]}

# Backward kernels often recover an exponential from a later result, as in the sigmoid's y·(1 − y), which
# loses precision by cancellation. These functions recover each operand from the result in that way.
_INVERSES: dict[Any, Sequence[Callable[..., Array]]] = {
    np.add: [lambda y, a, b: y - b, lambda y, a, b: y - a],
    np.subtract: [lambda y, a, b: y + b, lambda y, a, b: a - y],
    np.divide: [lambda y, a, b: y * b],
    np.log1p: [lambda y, x: (1 + x) - 1],
}


def _less_one(exponent: Array) -> Array:
    """Subtract 1. An integer exponent must stay exact, or a negative base would have no power."""
    return centre(exponent) - 1 if np.all(centre(exponent) % 1 == 0) else exponent - 1


def _summed_to(shape: tuple[int, ...], gradient: Array) -> Array:
    """Sum a gradient over the axes along which its operand was broadcast."""
    extra = gradient.ndim - len(shape)
    axes = (*range(extra), *(extra + at for at, n in enumerate(shape) if n != gradient.shape[extra + at]))
    return np.sum(gradient, axes, keepdims=True).reshape(shape) if axes else gradient


def _pull(slope: Callable[..., Array], operand: Step, known: Sequence[Array], gradient: Array) -> Array:
    part = slope(gradient, *known)
    # In a branch that is not taken the gradient is exactly 0, and the slope may be anything.
    if np.any(idle := surely(gradient == 0)):
        part = np.where(idle, 0, part)
    return _summed_to(operand.value.shape, part)


def _elementwise(key: Any, *operands: Traced) -> Traced:
    ufunc = getattr(importlib.import_module("scipy.special"), key) if isinstance(key, str) else key
    steps = [x.step for x in operands]
    values = [step.value for step in steps]
    known = operands[0].kept(ufunc(*values)), *values
    for step, inverse in zip(steps, _INVERSES.get(key, ()), strict=False):
        if isinstance(step.recalled, StandIn) and step.value.shape == known[0].shape:
            step.recalled = either(step.recalled, inverse(*known))
    pulls = [
        (step, partial(_pull, slope, step, known)) for step, slope in zip(steps, _SLOPES[key], strict=True)
    ]
    return operands[0].then(known[0], pulls)


RULES.update({key: partial(_elementwise, key) for key in _SLOPES})


@rule(np.exp)
def _exp(x: Traced) -> Traced:
    def slope(g: Array) -> Array:
        return g * result.recalled

    operand = x.step
    traced = x.then(x.kept(np.exp(operand.value)), [(operand, partial(_pull, slope, operand, ()))])
    result: Step = traced.step
    result.recalled = result.value
    return traced


def _flat(function: Callable[..., Array], *operands: Traced, **options: Any) -> Any:
    """Apply a function whose derivative is zero wherever it exists, so that no gradient flows back."""
    result = function(*(x.step.value if isinstance(x, Traced) else x for x in operands), **options)
    return operands[0].then(result) if isinstance(result, StandIn) or result.dtype.kind == "f" else result


_FLAT: tuple[Any, ...] = (
    *(np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal),
    *(np.isnan, np.isinf, np.isfinite, np.logical_not, np.logical_and, np.logical_or),
    *(np.sign, np.floor, np.ceil, np.trunc, np.rint, np.zeros_like),
    *(np.argmax, np.argmin, np.argsort, np.argpartition),
)
RULES.update({function: partial(_flat, function) for function in _FLAT})
RULES[np.empty_like] = RULES[np.zeros_like]
RULES[np.invert], RULES[np.bitwise_and] = RULES[np.logical_not], RULES[np.logical_and]
RULES[np.bitwise_or] = RULES[np.logical_or]


def _traced(*operands: Any) -> tuple[Traced, list[Step]]:
    some = next(x for x in operands if isinstance(x, Traced))
    return some, [some.alike(x).step for x in operands]


@rule(np.where)
def _where(condition: Any, if_true: Any, if_false: Any) -> Traced:
    some, (test, a, b) = _traced(condition, if_true, if_false)
    chosen = test.value if isinstance(condition, Traced) else condition
    return some.then(
        np.where(chosen, a.value, b.value),
        [
            (a, lambda g: _summed_to(a.value.shape, np.where(chosen, g, 0))),
            (b, lambda g: _summed_to(b.value.shape, np.where(chosen, 0, g))),
        ],
    )


@rule(np.concatenate)
def _concatenate(arrays: Sequence[Any], axis: int = 0) -> Traced:
    some, steps = _traced(*arrays)
    ends = [0, *accumulate(step.value.shape[axis] for step in steps)]
    pulls = [
        (step, partial(np.take, indices=np.arange(ends[at], ends[at + 1]), axis=axis))
        for at, step in enumerate(steps)
    ]
    return some.then(np.concatenate([step.value for step in steps], axis), pulls)


def _spread(reduced: Array, axes: tuple[int, ...], shape: tuple[int, ...]) -> Array:
    return np.broadcast_to(reduced.reshape([1 if at in axes else n for at, n in enumerate(shape)]), shape)


@rule(np.sum)
def _sum(x: Traced, axis: Any = None, *, keepdims: bool = False) -> Traced:
    step, pull = x.step, partial(_spread, axes=axes_of(x, axis), shape=x.shape)
    return x.then(x.kept(np.sum(step.value, axis, keepdims=keepdims)), [(step, pull)])


@rule(np.cumsum)
def _cumsum(x: Traced, axis: int | None = None) -> Traced:
    step, along = (x.reshape(-1).step, 0) if axis is None else (x.step, axis)
    return x.then(
        x.kept(np.cumsum(step.value, along)),
        [(step, lambda g: np.flip(np.cumsum(np.flip(g, along), along), along))],
    )


def _extreme(function: Callable[..., Array], x: Traced, axis: Any = None, **options: Any) -> Traced:
    step, axes = x.step, axes_of(x, axis)
    result = function(step.value, axis, **options)

    def pull(gradient: Array) -> Array:
        best = _spread(result, axes, x.shape)
        wins, may_win = centre(step.value) == centre(best), possibly(step.value == best)
        share = wins / np.maximum(wins.sum(axes, keepdims=True), 1)
        is_tie = may_win & (may_win.sum(axes, keepdims=True) > 1)
        return _shared(_spread(gradient, axes, x.shape), share, is_tie)

    return x.then(result, [(step, pull)])


RULES[np.max] = RULES[np.amax] = partial(_extreme, np.max)
RULES[np.min] = RULES[np.amin] = partial(_extreme, np.min)


@rule(np.matmul)
def _matmul(left: Traced, right: Traced) -> Any:
    if left.ndim == 1:
        return np.squeeze(left[None] @ right, -2 if right.ndim > 1 else -1)
    if right.ndim == 1:
        return (left @ right[:, None])[..., 0]
    a, b = left.step, right.step
    return left.then(
        left.kept(a.value @ b.value),
        [
            (a, lambda g: _summed_to(a.value.shape, g @ b.value.mT)),
            (b, lambda g: _summed_to(b.value.shape, a.value.mT @ g)),
        ],
    )


@rule((np.add, "at"))
def _add_at(target: Any, key: Any, given: Any) -> None:
    some, (old, terms) = _traced(target, given)
    total = old.value.copy()
    np.add.at(total, key, terms.value)
    pulls = [(old, lambda g: g), (terms, lambda g: _summed_to(terms.value.shape, g[key]))]
    target[...] = some.then(some.kept(total), pulls)
