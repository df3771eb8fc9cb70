"""The losses of classification."""

from collections.abc import Callable
from functools import partial

import numpy as np

from opconform import may_round
from opconform.definitions.estimates import freed
from opconform_reference.onnx.activations import log_softmax, log_softmax_by_log
from opconform_reference.sparse import Array


def negative_log_likelihood_loss(
    x: Array, target: Array, weight: Array | None, ignore_index: int | None, reduction: str
) -> Array:
    ignored = np.zeros(target.shape, bool) if ignore_index is None else np.asarray(target == ignore_index)
    classes = np.where(ignored, 0, target)
    losses = -np.take_along_axis(x, classes[:, None], 1)[:, 0]
    losses = np.where(ignored, 0, losses if weight is None else may_round(losses * weight[classes]))
    if reduction == "none":
        return losses
    if reduction == "sum":
        return np.sum(losses)
    weights = np.ones_like(losses) if weight is None else weight[classes]
    return freed(np.sum(losses) / np.sum(np.where(ignored, 0, weights)), ignored.all())


def _cross_entropy(
    logarithms: Callable[[Array, int], Array],
    scores: Array,
    labels: Array,
    weights: Array | None,
    ignore_index: int | None,
    reduction: str,
) -> tuple[Array, Array]:
    log_prob = logarithms(scores, 1)
    loss = negative_log_likelihood_loss(may_round(log_prob), labels, weights, ignore_index, reduction)
    return loss, log_prob


softmax_cross_entropy_loss = partial(_cross_entropy, log_softmax)
softmax_cross_entropy_loss_by_log = partial(_cross_entropy, log_softmax_by_log)
