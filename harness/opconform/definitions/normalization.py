"""Softmax, and the normalizations by mean and variance."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from opconform.tensors.containers import Array

Kept = Callable[[Array], Array]
"""It is applied to each statistic, to mark that a kernel may keep that in a narrower type."""


def _as_it_is(x: Array) -> Array:
    return x


def softmax(x: Array, axis: int) -> Array:
    exponentials = np.exp(x - np.max(x, axis, keepdims=True, initial=-np.inf))
    return exponentials / np.sum(exponentials, axis, keepdims=True)


def log_softmax(x: Array, axis: int, kept: Kept = _as_it_is) -> Array:
    shifted = x - np.max(x, axis, keepdims=True, initial=-np.inf)
    return shifted - kept(np.log(kept(np.sum(np.exp(shifted), axis, keepdims=True))))


def mean_over(x: Array, axes: Sequence[int]) -> Array:
    """The axes are kept. Unlike `np.mean`, it does not warn of an empty one."""
    return np.sum(x, tuple(axes), keepdims=True) / math.prod(x.shape[axis] for axis in axes)


def standardized(
    x: Array, axes: Sequence[int], epsilon: float, kept: Kept = _as_it_is
) -> tuple[Array, Array, Array]:
    """`x` with a mean of 0 and a variance of 1 along the axes, then the mean and the variance that it had."""
    mean = kept(mean_over(x, axes))
    deviations = x - mean
    variance = kept(mean_over(deviations * deviations, axes))
    return deviations * kept(1 / np.sqrt(variance + epsilon)), mean, variance


def affine(x: Array, weight: Array | None, bias: Array | None) -> Array:
    x = x if weight is None else x * weight
    return x if bias is None else x + bias


def by_channel(values: Array | None, rank: int) -> Array:
    """One value for each channel, shaped to broadcast against (batch, channels, *spatial) of this rank."""
    return None if values is None else values.reshape(values.size, *[1] * (rank - 2))


def layer_norm(
    x: Array, rank: int, weight: Array | None, bias: Array | None, epsilon: float
) -> tuple[Array, Array, Array]:
    """Over the last `rank` axes. Like the other normalizations, it also gives the mean and the variance."""
    normal, mean, variance = standardized(x, range(-rank, 0), epsilon)
    return affine(normal, weight, bias), mean, variance


def group_norm(
    x: Array, groups: int, weight: Array | None, bias: Array | None, epsilon: float
) -> tuple[Array, Array, Array]:
    grouped = x.reshape(len(x), groups, x.shape[1] // groups, *x.shape[2:])
    normal, mean, variance = standardized(grouped, range(2, grouped.ndim), epsilon)
    return (
        affine(normal.reshape(x.shape), by_channel(weight, x.ndim), by_channel(bias, x.ndim)),
        mean,
        variance,
    )


def batch_norm(
    x: Array, weight: Array | None, bias: Array | None, epsilon: float, kept: Kept = _as_it_is
) -> tuple[Array, Array, Array]:
    """With the statistics of the batch itself, as in training."""
    normal, mean, variance = standardized(x, [0, *range(2, x.ndim)], epsilon, kept)
    return affine(normal, by_channel(weight, x.ndim), by_channel(bias, x.ndim)), mean, variance


def batch_norm_with(
    x: Array, mean: Array, variance: Array, weight: Array | None, bias: Array | None, epsilon: float
) -> Array:
    normal = (x - by_channel(mean, x.ndim)) * by_channel(1 / np.sqrt(variance + epsilon), x.ndim)
    return affine(normal, by_channel(weight, x.ndim), by_channel(bias, x.ndim))
