"""ONNX's SoftmaxCrossEntropyLoss."""

import math
from collections.abc import Collection

import numpy as np

from opconform import OperatorError
from opconform_numba import backend
from opconform_numba.arrays import Array, Span, as_offsets, compute_dtype
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.lanes import sum_of, zero_lanes
from opconform_numba.compiler.library import log
from opconform_numba.compiler.memory import prefetch
from opconform_numba.compiler.probabilities import decay
from opconform_numba.compiler.vectors import filled, read_lanes
from opconform_numba.loops.rows import LANES, peak_of
from opconform_numba.threads import evenly, run


@loop
def _normalizers(start: int, stop: int, peaks: Span, logarithms: Span, scores: Span, width: int) -> None:
    """Each row's logarithms of probabilities are `row - peak - logarithm`."""
    for row in range(start, stop):
        first, end, sums = row * width, (row + 1) * width, zero_lanes(scores, LANES)
        peaks[row] = peak = peak_of(scores, first, end)
        for at in range(first, end, LANES):
            prefetch(scores, at + width, 1)
            sums += decay(read_lanes(scores, at, end, filled(sums, -math.inf)) - peak)
        logarithms[row] = log(sum_of(sums))


def _reduced(losses: Array, weights: Array, counted: Array, reduction: str) -> Array:
    losses = np.where(counted, losses * weights, 0)
    if reduction == "none":
        return losses
    return np.asarray(losses.sum() if reduction == "sum" else losses.sum() / weights.sum(where=counted))


@backend.kernel("onnx:SoftmaxCrossEntropyLoss", "dense...")
def cross_entropy(
    scores: Array,
    labels: Array,
    weights: Array | None,
    *,
    reduction: str,
    ignore_index: int | None,
    outputs: Collection[str],
) -> tuple[Array, Array | None]:
    width, wide, classes = scores.shape[1], compute_dtype(scores.dtype), as_offsets(labels).ravel()
    counted = np.ones(len(classes), bool) if ignore_index is None else classes != ignore_index
    classes = classes * counted
    if (classes.view(np.uint64) >= width).any():
        raise OperatorError("a label is no class")
    rows = np.moveaxis(scores, 1, -1).reshape(len(classes), width)
    peaks, logarithms = np.empty((2, len(rows)), wide)
    run(_normalizers, evenly(len(rows), rows.size), peaks, logarithms, rows, width)
    with np.errstate(all="ignore"):
        losses = logarithms - (rows[np.arange(len(rows)), classes].astype(wide) - peaks)
        chosen = np.ones_like(losses) if weights is None else weights[classes].astype(wide)
        loss = _reduced(losses, chosen, counted, reduction).reshape(
            labels.shape if reduction == "none" else ()
        )
        if "log_prob" not in outputs:
            return loss.astype(scores.dtype), None
        log_prob = (rows.astype(wide) - peaks[:, None] - logarithms[:, None]).reshape(*labels.shape, width)
        return loss.astype(scores.dtype), np.moveaxis(log_prob, -1, 1).astype(scores.dtype, order="C")
