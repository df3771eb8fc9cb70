"""Softmax and the normalizations."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from opconform.aten.graph import Value
from opconform.aten.rules import rule
from opconform.aten.step import Step
from opconform.definitions import normalization
from opconform.definitions.estimates import plain
from opconform.judge.bounds.estimate import Estimate
from opconform.tensors.containers import Array
from opconform.tracing.stand_in import freed


@rule("computes", "_softmax")
def _softmax(x: Array, dim: int, widens: bool, *, step: Step) -> Array:
    return normalization.softmax(np.atleast_1d(step.masked(x)), dim).reshape(step.shape)


@rule("computes", "_log_softmax")
def _log_softmax(x: Array, dim: int, widens: bool, *, step: Step) -> Array:
    masked = step.masked(x)
    result = normalization.log_softmax(np.atleast_1d(masked), dim, step.rounded).reshape(step.shape)
    return result if masked is x else freed(result, plain(masked) < plain(x))


@rule("computes", "_softmax_backward_data")
def _softmax_backward(gradient: Array, y: Array, dim: int, dtype: str, *, step: Step) -> Array:
    total = np.sum(gradient * y, dim if y.ndim else None, keepdims=True)
    if isinstance(total, Estimate):
        # Fused attention gets this sum from its rounded output, so its error cancels no gradient's own.
        sizes = np.abs(np.nan_to_num(plain(gradient), posinf=0, neginf=0))
        size = step.numbers.real(np.max(sizes, dim if y.ndim else None, keepdims=True, initial=0))
        total = (total + step.rounded(size * 1)) - size
    return y * (gradient - total)


@rule("computes", "_safe_softmax")
def _safe_softmax(x: Array, dim: int, dtype: str | None, *, step: Step) -> Array:
    """torch gives zeros for a row that is fully masked. Right kernels differ there."""
    is_hidden = np.broadcast_to((plain(x) == -np.inf).all(dim, keepdims=True), x.shape)
    result = _softmax(x, dim, False, step=step)
    return freed(np.where(is_hidden, 0, result), is_hidden) if is_hidden.any() else result


def _with_statistics(results: tuple[Array, Array, Array], epsilon: float, step: Step) -> tuple[Array, ...]:
    """torch keeps the mean and the inverse deviation for the gradient, on the CPU in the input's type."""
    normal, mean, variance = results
    if not (step.wants(1) or step.wants(2)):
        return (normal,)
    kept = (step.rounded(x, step.operand_dtype) for x in (mean, 1 / np.sqrt(variance + epsilon)))
    return normal, *(x.reshape(step.shape_of(1)) for x in kept)


@rule("layer", "native_layer_norm")
def _layer_norm(
    x: Array, shape: Sequence[int], weight: Array, bias: Array, epsilon: float, *, step: Step
) -> tuple[Array, ...]:
    return _with_statistics(normalization.layer_norm(x, len(shape), weight, bias, epsilon), epsilon, step)


@rule("layer", "native_group_norm")
def _group_norm(
    x: Array,
    weight: Array,
    bias: Array,
    batch: int,
    channels: int,
    size: int,
    groups: int,
    epsilon: float,
    *,
    step: Step,
) -> tuple[Array, ...]:
    return _with_statistics(normalization.group_norm(x, groups, weight, bias, epsilon), epsilon, step)


@rule("layer", "native_batch_norm")
def _batch_norm(
    x: Array,
    weight: Array,
    bias: Array,
    running_mean: Array,
    running_variance: Array,
    is_training: bool,
    momentum: float,
    epsilon: float,
    *,
    step: Step,
) -> tuple[Array, ...]:
    """The last two results are the running statistics afterwards, which torch writes in place."""
    if not is_training:
        normal = normalization.batch_norm_with(x, running_mean, running_variance, weight, bias, epsilon)
        return normal, step.full(0, 1), step.full(0, 2)
    rounded = partial(step.rounded, dtype=Value(step.node, 1).result.dtype)
    results = normal, mean, variance = normalization.batch_norm(x, weight, bias, epsilon, rounded)
    kept = (*_with_statistics(results, epsilon, step), None, None)[:3]
    if running_mean is None or not (step.wants(3) or step.wants(4)):
        return kept
    count = x.size // x.shape[1]
    unbiased = variance * (count / (count - 1))
    pairs = (mean, running_mean), (unbiased, running_variance)
    return *kept, *(new.reshape(-1) * momentum + old * (1 - momentum) for new, old in pairs)
