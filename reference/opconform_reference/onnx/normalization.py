"""The normalizations."""

from collections.abc import Mapping, Sequence

import numpy as np

from opconform import may_round
from opconform.definitions import normalization, pooling
from opconform.definitions.estimates import computed_in, rounded_to
from opconform.definitions.normalization import by_channel, mean_over, standardized
from opconform.definitions.windows import Window
from opconform_reference.sparse import Array


def batch_normalization(
    x: Array,
    scale: Array,
    bias: Array,
    mean: Array,
    variance: Array,
    epsilon: float,
    momentum: float,
    training_mode: bool,
) -> tuple[Array, Array | None, Array | None]:
    if x.dtype == np.float64:  # The statistics may have a narrower type.
        mean, variance = mean.astype(x.dtype), variance.astype(x.dtype)
    channels = x[:, None] if x.ndim == 1 else x
    if not training_mode:
        y = normalization.batch_norm_with(channels, mean, variance, scale, bias, epsilon)
        return y.reshape(x.shape), None, None
    y, own_mean, own_variance = normalization.batch_norm(channels, scale, bias, epsilon)
    return (
        y.reshape(x.shape),
        mean * momentum + own_mean.reshape(mean.shape) * (1 - momentum),
        variance * momentum + own_variance.reshape(mean.shape) * (1 - momentum),
    )


def instance_normalization(x: Array, scale: Array, bias: Array, epsilon: float) -> Array:
    normal, _, _ = standardized(x, range(2, x.ndim), epsilon)
    return normalization.affine(normal, by_channel(scale, x.ndim), by_channel(bias, x.ndim))


def layer_normalization(
    x: Array, scale: Array, bias: Array | None, axis: int, epsilon: float, stash_type: str
) -> tuple[Array, Array, Array]:
    def first_stage(x: Array) -> tuple[Array, ...]:
        normal, mean, variance = standardized(x, range(axis % x.ndim, x.ndim), epsilon)
        return normal, mean, 1 / np.sqrt(variance + epsilon)

    normal, mean, inverse_deviation = computed_in(stash_type, first_stage, x)
    return _second_stage(normal, scale, bias), mean, inverse_deviation


def shape_of_statistics(shape: tuple[int, ...], axis: int) -> tuple[int, ...]:
    return shape[:axis] + (1,) * len(shape[axis:])


def group_normalization(
    x: Array, scale: Array, bias: Array, num_groups: int, epsilon: float, stash_type: str
) -> Array:
    normal, _, _ = computed_in(
        stash_type, lambda x: normalization.group_norm(x, num_groups, None, None, epsilon), x
    )
    return _second_stage(normal, by_channel(scale, x.ndim), by_channel(bias, x.ndim))


def _second_stage(normal: Array, scale: Array, bias: Array | None) -> Array:
    """The standard computes it in the tensor's own type."""
    scaled = may_round(normal) * scale
    return scaled if bias is None else may_round(scaled) + bias


def rms_normalization(
    x: Array, scale: Array, axis: int, epsilon: float, stash_type: str, dtypes: Mapping[str, str]
) -> Array:
    def first_stage(x: Array) -> tuple[Array]:
        return (x / np.sqrt(mean_over(x * x, range(axis % x.ndim, x.ndim)) + epsilon),)

    (normal,) = computed_in(stash_type, first_stage, x)
    return rounded_to(normal, dtypes["scale"]) * scale


def lp_normalization(x: Array, axis: int, p: int) -> Array:
    norm = np.linalg.vector_norm(x, axis=axis, keepdims=True, ord=p)
    return np.where(norm == 0, 0, x / norm)


def mean_variance_normalization(x: Array, axes: Sequence[int], epsilon: float) -> Array:
    over = axes or range(x.ndim)
    deviations = x - mean_over(x, over)
    return deviations / (np.sqrt(mean_over(deviations * deviations, over)) + epsilon)


def local_response_normalization(x: Array, size: int, alpha: float, beta: float, bias: float) -> Array:
    window = Window([size], [1], [1], [((size - 1) // 2, size // 2)])
    squares = np.moveaxis(pooling.sum_pool(np.moveaxis(x * x, 1, -1), window), -1, 1)
    return x / (bias + alpha / size * squares) ** beta
