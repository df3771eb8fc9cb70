"""Where the errors of a large tensor lie, in a few numbers for the results."""

import numpy as np

from opconform.judge.verdict import Verdict
from opconform.results.model import AxisErrors, ErrorMap, PlaneErrors
from opconform.tensors.containers import Array, is_sparse, values_of

_LEAST_ELEMENTS = 65
"""A smaller tensor can be read as a grid."""
_MOST_BLOCKS = 64
_MOST_ROWS = 32
_MOST_RANGES = 6


def error_map_of(verdict: Verdict) -> ErrorMap | None:
    """None if the verdict blames no elements, or the output is small."""
    if verdict.wrong is None or values_of(verdict.wrong).size < _LEAST_ELEMENTS:
        return None
    wrong = values_of(verdict.wrong) != 0
    count, is_statistical = int(np.count_nonzero(wrong)), verdict.excess is not None
    # A result that is only biased has no outliers. Its verdict just points at its worst element.
    if count <= is_statistical:
        return None
    long_axes = [axis for axis, length in enumerate(wrong.shape) if length > 1]
    return ErrorMap(
        count=count,
        is_statistical=is_statistical,
        of_stored_values=is_sparse(verdict.wrong),
        axes=[_along(wrong, axis) for axis in range(wrong.ndim)],
        plane=_plane(wrong, *long_axes[-2:]) if len(long_axes) > 1 else None,
    )


def _along(wrong: Array, axis: int) -> AxisErrors:
    counts = wrong.sum(axis=tuple(other for other in range(wrong.ndim) if other != axis))
    edges = np.flatnonzero(np.diff(counts > 0, prepend=False, append=False)).reshape(-1, 2)
    block = _block(len(counts), _MOST_BLOCKS)
    return AxisErrors(
        length=len(counts),
        affected=int(np.count_nonzero(counts)),
        ranges=[(int(start), int(stop) - 1) for start, stop in edges[:_MOST_RANGES]],
        block=block,
        counts=_summed(counts, 0, block).tolist(),
    )


def _plane(wrong: Array, down: int, across: int) -> PlaneErrors:
    blocks = _block(wrong.shape[down], _MOST_ROWS), _block(wrong.shape[across], _MOST_BLOCKS)
    counts = _summed(_summed(wrong, across, blocks[1]), down, blocks[0])
    others = tuple(axis for axis in range(wrong.ndim) if axis not in (down, across))
    return PlaneErrors(axes=(down, across), block=blocks, counts=counts.sum(axis=others).tolist())


def _block(length: int, most: int) -> int:
    """A power of two, so that the blocks line up with a kernel's tiles."""
    return 1 << ((length - 1) // most).bit_length()


def _summed(counts: Array, axis: int, block: int) -> Array:
    return np.add.reduceat(counts, np.arange(0, counts.shape[axis], block), axis, dtype=np.int64)
