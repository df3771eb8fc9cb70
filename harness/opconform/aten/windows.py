"""Convolution and pooling, and their gradients."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform.aten.rules import rule
from opconform.aten.step import Step
from opconform.definitions import convolution, pooling
from opconform.definitions.normalization import by_channel
from opconform.definitions.windows import Window
from opconform.tensors.containers import Array, Shape

Lengths = Sequence[int]


def _window(
    rank: int, shape: Lengths, strides: Lengths, padding: Lengths, dilations: Lengths = (1,)
) -> Window:
    """One number stands for all axes, and no strides for the window's own lengths."""
    shape, strides, padding, dilations = (
        tuple(given) * (rank // len(given)) for given in (shape, strides or shape, padding, dilations)
    )
    return Window(shape, strides, dilations, [(amount, amount) for amount in padding])


def _convolved(x: Array, weight: Array, window: Window, groups: int, transposed: bool, shape: Shape) -> Array:
    if transposed:
        return convolution.transposed_convolution(x, weight, window.fitted(shape[2:], x.shape[2:]), groups)
    return convolution.convolution(x, weight, window.fitted(x.shape[2:], shape[2:]), groups)


@rule("computes", "convolution")
def _convolution(x: Array, weight: Array, bias: Array | None, *settings: Any, step: Step) -> Array:
    strides, padding, dilations, transposed, _, groups = settings
    window = _window(x.ndim - 2, weight.shape[2:], strides, padding, dilations)
    product = _convolved(x, weight, window, groups, transposed, step.shape)
    # cuDNN's result is rounded before the bias is added.
    return product if bias is None else step.rounded(product) + by_channel(bias, x.ndim)


@rule("computes", "convolution_backward")
def _convolution_backward(
    gradient: Array, x: Array, weight: Array, *settings: Any, step: Step
) -> tuple[Array, ...]:
    _, strides, padding, dilations, transposed, _, groups, _ = settings
    window = _window(x.ndim - 2, weight.shape[2:], strides, padding, dilations)
    wide, narrow = (gradient, x) if transposed else (x, gradient)
    fitted = window.fitted(wide.shape[2:], narrow.shape[2:])
    return (
        _convolved(gradient, weight, window, groups, not transposed, x.shape) if step.wants(0) else None,
        convolution.convolution_weight_gradient(wide, narrow, fitted, groups) if step.wants(1) else None,
        np.sum(gradient, (0, *range(2, x.ndim))) if step.wants(2) else None,
    )


def rank_of(step: Step) -> int:
    """An operator's name has it, as in `avg_pool2d_backward`."""
    return int(next(letter for letter in step.node.name if letter.isdigit()))


def for_ranks(pattern: str, ranks: Lengths = (2, 3)) -> list[str]:
    return [pattern.format(rank) for rank in ranks]


@rule("moves", *for_ranks("max_pool{}d_with_indices"))
def _max_pool(x: Array, *settings: Any, step: Step) -> tuple[Array, Array]:
    rank = rank_of(step)
    window = _window(rank, *settings[:4]).fitted(x.shape[-rank:], step.shape[-rank:])
    return pooling.max_pool(x, window), pooling.max_pool_positions(x, window) if step.wants(1) else None


@rule("moves", *for_ranks("adaptive_max_pool{}d"))
def _adaptive_max_pool(x: Array, counts: Lengths, *, step: Step) -> tuple[Array, Array]:
    positions = pooling.adaptive_max_pool_positions(x, counts) if step.wants(1) else None
    return pooling.adaptive_max_pool(x, counts), positions


@rule(
    "accumulates",
    *for_ranks("max_pool{}d_with_indices_backward"),
    *for_ranks("adaptive_max_pool{}d_backward"),
)
def _max_pool_backward(gradient: Array, x: Array, *settings: Any, step: Step) -> Array:
    return pooling.max_pool_adjoint(gradient, step.numbers.decided(settings[-1]), x.shape, rank_of(step))


def _averaging(shape: Shape, pooled: Shape, settings: Sequence[Any], rank: int) -> tuple[Window, Any]:
    """The window, and what each of its sums is divided by."""
    size, strides, padding, _, counts_padding, divisor = settings
    given = _window(rank, size, strides, padding)
    window = given.fitted(shape[-rank:], pooled[-rank:])
    return window, divisor or pooling.window_counts(
        shape[-rank:], window, given.pads if counts_padding else None
    )


@rule("computes", *for_ranks("avg_pool{}d"))
def _average_pool(x: Array, *settings: Any, step: Step) -> Array:
    window, divisor = _averaging(x.shape, step.shape, settings, rank_of(step))
    return pooling.sum_pool(x, window) / divisor


@rule("accumulates", *for_ranks("avg_pool{}d_backward"))
def _average_pool_backward(gradient: Array, x: Array, *settings: Any, step: Step) -> Array:
    window, divisor = _averaging(x.shape, gradient.shape, settings, rank_of(step))
    return pooling.sum_pool_adjoint(step.rounded(gradient / divisor), window, x.shape[-rank_of(step) :])


rule("computes", *for_ranks("_adaptive_avg_pool{}d"))(
    lambda x, counts: pooling.adaptive_average_pool(x, counts)
)
rule("accumulates", *for_ranks("_adaptive_avg_pool{}d_backward"))(
    lambda gradient, x, *, step: pooling.adaptive_average_pool_adjoint(gradient, x.shape[-rank_of(step) :])
)
