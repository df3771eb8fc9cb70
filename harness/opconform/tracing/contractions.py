"""einsum and its relatives, as matrix products."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform.tensors.containers import Array
from opconform.tracing.composites import composite
from opconform.tracing.stand_in import COMPOSITES, NoRule

Labels = list[str]


@composite(np.tensordot)
def _tensordot(a: Array, b: Array, axes: Any = 2) -> Array:
    if isinstance(axes, int):
        axes = range(a.ndim - axes, a.ndim), range(axes)
    left, right = [f"a{at}" for at in range(a.ndim)], [f"b{at}" for at in range(b.ndim)]
    for own, other in zip(np.atleast_1d(axes[0]), np.atleast_1d(axes[1]), strict=True):
        right[other] = left[own]
    return _product(
        a, left, b, right, [label for label in left + right if (label in left) != (label in right)]
    )


@composite(np.dot)
def _dot(a: Array, b: Array) -> Array:
    return _tensordot(a, b, (-1, max(b.ndim - 2, 0))) if np.ndim(a) and np.ndim(b) else a * b


COMPOSITES[np.inner] = lambda a, b: _tensordot(a, b, (-1, -1))
COMPOSITES[np.outer] = lambda a, b: np.ravel(a)[:, None] * np.ravel(b)
COMPOSITES[np.vdot] = lambda a, b: np.ravel(a) @ np.ravel(b)
COMPOSITES[np.vecdot] = lambda a, b, axis=-1: np.sum(a * b, axis)


@composite(np.einsum)
def _einsum(subscripts: Any, *operands: Array, optimize: Any = False) -> Array:
    if not isinstance(subscripts, str):
        raise NoRule("np.einsum with lists of axes", "Give the subscripts as a string")
    labels, output = _parsed(subscripts, [np.ndim(x) for x in operands])
    lengths: dict[str, int] = {}
    for x, own in zip(operands, labels, strict=True):
        lengths |= {label: n for label, n in zip(own, np.shape(x), strict=True) if lengths.get(label, 1) == 1}
    spread = [
        np.broadcast_to(x, [lengths[label] for label in own]) for x, own in zip(operands, labels, strict=True)
    ]
    result, held = _without_repeats(spread[0], labels[0])
    for at in range(1, len(operands)):
        x, own = _without_repeats(spread[at], labels[at])
        needed = {*output, *(label for later in labels[at + 1 :] for label in later)}
        kept = [label for label in dict.fromkeys(held + own) if label in needed]
        result, held = _product(result, held, x, own, kept), kept
    return _arranged(result, held, output)


def _parsed(subscripts: str, ranks: Sequence[int]) -> tuple[list[Labels], Labels]:
    """The labels of each operand and of the output. An ellipsis gets the labels …, ".1", ".0"."""

    def labelled(term: str, rank: int) -> Labels:
        before, dots, after = term.partition("...")
        hidden = rank - len(before + after) if dots else 0
        return [*before, *(f".{at}" for at in reversed(range(hidden))), *after]

    terms, arrow, written = subscripts.replace(" ", "").partition("->")
    labels = [labelled(term, rank) for term, rank in zip(terms.split(","), ranks, strict=True)]
    every = [label for own in labels for label in own]
    if not arrow:
        written = "..." + "".join(
            sorted(label for label in every if label.isalpha() and every.count(label) == 1)
        )
    hidden = len({label for label in every if not label.isalpha()})
    return labels, labelled(written, hidden + len(written.replace("...", "")))


def _without_repeats(x: Array, labels: Labels) -> tuple[Array, Labels]:
    """Take the diagonal wherever a label occurs twice in one operand."""
    for first, label in enumerate(labels):
        if label in labels[first + 1 :]:
            second = labels.index(label, first + 1)
            rest = [other for at, other in enumerate(labels) if at not in (first, second)]
            return _without_repeats(np.diagonal(x, 0, first, second), [*rest, label])
    return x, labels


def _arranged(x: Array, labels: Labels, wanted: Labels) -> Array:
    """Sum over the axes that are not wanted, and put the others in the wanted order."""
    if summed := tuple(at for at, label in enumerate(labels) if label not in wanted):
        x = np.sum(x, summed)
    left = [label for label in labels if label in wanted]
    return np.transpose(x, [left.index(label) for label in wanted])


def _product(a: Array, left: Labels, b: Array, right: Labels, kept: Labels) -> Array:
    lengths = dict(zip(left + right, (*a.shape, *b.shape), strict=True))
    batch = [label for label in kept if label in left and label in right]
    rows = [label for label in kept if label not in right]
    columns = [label for label in kept if label not in left]
    inner = [label for label in left if label in right and label not in kept]

    def matrices(x: Array, labels: Labels, *groups: Labels) -> Array:
        grouped = _arranged(x, labels, [label for group in groups for label in group])
        return grouped.reshape([math.prod(lengths[label] for label in group) for group in groups])

    product = matrices(a, left, batch, rows, inner) @ matrices(b, right, batch, inner, columns)
    labels = batch + rows + columns
    return _arranged(product.reshape([lengths[label] for label in labels]), labels, kept)
