"""Optimizer steps."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from opconform import RowSparse
from opconform_numba import backend
from opconform_numba.arrays import Number, Span, Tensor, as_offsets, as_scalar
from opconform_numba.compiler.arithmetic import like
from opconform_numba.compiler.jit import summing_loop
from opconform_numba.compiler.memory import zero_of
from opconform_numba.loops.steps import Update, take_step
from opconform_numba.requests import FRESH, Destination
from opconform_numba.threads import evenly, run

Scalars: TypeAlias = tuple[Number, ...]
Results: TypeAlias = tuple[Number, Number, Number]


def _clipped(x: Number, limit: Number) -> Number:
    """NaN passes through."""
    below = limit if x > limit else x
    return -limit if below < -limit else below


def _sgd(w: Number, grad: Number, a: Number, b: Number, scalars: Scalars) -> Results:
    limit, rescale, lr, wd = scalars
    return w - lr * (_clipped(rescale * grad, limit) + wd * w), a, b


def _sgd_mom(w: Number, grad: Number, mom: Number, b: Number, scalars: Scalars) -> Results:
    limit, rescale, lr, wd, momentum = scalars
    step = momentum * mom - lr * (_clipped(rescale * grad, limit) + wd * w)
    return w + step, step, b


def _adam(w: Number, grad: Number, mean: Number, var: Number, scalars: Scalars) -> Results:
    limit, rescale, lr, wd, beta1, beta2, epsilon = scalars
    g, one = _clipped(rescale * grad + wd * w, limit), like(w, 1)
    new_mean, new_var = beta1 * mean + (one - beta1) * g, beta2 * var + (one - beta2) * (g * g)
    return w - lr * new_mean / (math.sqrt(new_var) + epsilon), new_mean, new_var


def _ftrl(w: Number, grad: Number, z: Number, n: Number, scalars: Scalars) -> Results:
    limit, rescale, lr, wd, lamda1, beta = scalars
    g = _clipped(rescale * grad, limit)
    new_n = n + g * g
    root = math.sqrt(new_n)
    new_z = z + g - (root - math.sqrt(n)) * w / lr
    return (_clipped(new_z, lamda1) - new_z) / ((beta + root) / lr + wd), new_z, new_n


def _adagrad(w: Number, grad: Number, history: Number, b: Number, scalars: Scalars) -> Results:
    limit, rescale, lr, epsilon = scalars
    g = _clipped(rescale * grad, limit)
    new_history = history + g * g
    return w - lr * g / math.sqrt(new_history + epsilon), new_history, b


@summing_loop
def _group_adagrad_rows(
    start: int, stop: int, weight: Span, history: Span, grad: Span, rows: Span, width: int, scalars: Scalars
) -> None:
    limit, rescale, lr, epsilon = scalars
    for slot in range(start, stop):
        row, squares = rows[slot], zero_of(grad)
        for column in range(width):
            g = _clipped(rescale * grad[slot * width + column], limit)
            squares += g * g
        new_history = history[row] + squares / like(squares, width)
        history[row] = new_history
        root = math.sqrt(new_history + epsilon)
        for column in range(width):
            weight[row * width + column] -= lr * _clipped(rescale * grad[slot * width + column], limit) / root


def _group_adagrad(update: Update, grad: Tensor, lazy: bool, scalars: Scalars) -> None:
    update.start_from_old()
    is_sparse = isinstance(grad, RowSparse)
    values, rows = (grad.data, as_offsets(grad.indices)) if is_sparse else (grad, np.arange(len(grad)))
    edges = evenly(len(rows), values.size)
    run(_group_adagrad_rows, edges, *update.new, values, rows, grad.shape[1], scalars)


def _optimizer(
    op: str, states: int, step: Callable[[Update, Tensor, bool, Scalars], None], *names: str
) -> None:
    """The step's scalars are the gradient's limit and scale, the learning rate, and then `names`."""

    def kernel(
        weight: Tensor, grad: Tensor, *old_states: Tensor, out: Any = None, req: Any, **attributes: Any
    ) -> Any:
        outs, requests = (out or (None,) * len(req), req) if states else ((out,), (req,))
        if all(request == "null" for request in requests):
            return out
        to = [FRESH if r == "null" else Destination(o, r) for o, r in zip(outs, requests, strict=True)]
        limit = attributes["clip_gradient"] if attributes["clip_gradient"] >= 0 else math.inf
        numbers = limit, *(attributes[name] for name in ("rescale_grad", "lr", *names))
        lazy = attributes.get("lazy_update", True) and all(
            isinstance(state, RowSparse) == isinstance(weight, RowSparse) for state in old_states
        )
        update = Update((weight, *old_states), to)
        step(update, grad, lazy, tuple(as_scalar(number, weight.dtype) for number in numbers))
        results = [
            o if r == "null" else new for new, o, r in zip(update.deliver(), outs, requests, strict=True)
        ]
        return tuple(results) if states else results[0]

    kernel.__name__ = op
    backend.kernel(op, *["any"] * (2 + states))(kernel)


_optimizer("sgd_update", 0, partial(take_step, _sgd), "wd")
_optimizer("sgd_mom_update", 1, partial(take_step, _sgd_mom), "wd", "momentum")
_optimizer("adam_update", 2, partial(take_step, _adam), "wd", "beta1", "beta2", "epsilon")
_optimizer("ftrl_update", 2, partial(take_step, _ftrl), "wd", "lamda1", "beta")
_optimizer("adagrad_update", 1, partial(take_step, _adagrad), "epsilon")
_optimizer("group_adagrad_update", 1, _group_adagrad, "epsilon")
