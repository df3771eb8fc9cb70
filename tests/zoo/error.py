"""Kernels that accept a bad index, refuse a good one, or raise the wrong exception."""

import numpy as np

from opconform import OperatorError, RowSparse
from zoo import correct
from zoo.correct import F32
from zoo.registry import wrong

RAISES = "mode == 'raise'"


@wrong("error", "take", "dense", "dense", dtypes=F32, when=RAISES)
def take_accepts_negative_index(a, indices, *, axis, mode):
    """Accepts −n…−1, as NumPy does."""
    correct.require_between(indices, -a.shape[axis], a.shape[axis] - 1)
    return correct.gather(a, indices, axis, "wrap")


@wrong("error", "take", "csr", "dense", dtypes=F32, when=RAISES)
def take_accepts_length_as_index(a, indices, *, axis, mode):
    """Accepts the index n."""
    correct.require_between(indices, 0, a.shape[0])
    return correct.gather_csr(a, indices, "clip")


@wrong("error", "take", "dense", "dense", dtypes=F32, when=RAISES)
def take_tests_after_truncation(a, indices, *, axis, mode):
    """Truncates first, so it accepts −0.5."""
    return correct.gather(a, indices.astype(np.int64), axis, mode)


@wrong("error", "take.backward", "dense", "dense", "dense", dtypes=F32)
def take_gradient_never_raises(out_grad, a, indices, *, axis, mode, wrt):
    """Trusts the forward pass to have tested the indices."""
    return correct.scatter(out_grad, a.shape, indices, axis, "clip" if mode == "raise" else mode), None


@wrong("error", "retain", "row_sparse", "dense", dtypes=F32)
def retain_tests_only_the_ends(data, indices):
    """Tests the first and the last index, as if they were sorted."""
    if indices.size:
        correct.listed_rows(indices.ravel()[[0, -1]], data.shape[0])
    return correct.retained(data, indices.astype(np.int64))


@wrong("error", "retain", "row_sparse", "dense", dtypes=F32)
def retain_skips_test_when_empty(data, indices):
    """Returns before it tests the indices, when the input stores nothing."""
    rows = correct.listed_rows(indices, data.shape[0]) if len(data.indices) else []
    return correct.retained(data, rows)


@wrong("error", "retain", "row_sparse", "dense", dtypes=F32)
def retain_refuses_fraction_in_last_row(data, indices):
    """Tests before truncation, as take does, so it refuses n − 0.5."""
    correct.require_between(indices, 0, data.shape[0] - 1)
    return correct.retained(data, indices.astype(np.int64))


@wrong("error", "retain.backward", "dense", "dense", dtypes=F32)
def retain_gradient_raises_index_error(out_grad, indices, *, wrt):
    """Raises IndexError, not OperatorError."""
    try:
        rows = correct.listed_rows(indices, len(out_grad))
    except OperatorError as error:
        raise IndexError(str(error)) from None
    return RowSparse(out_grad[rows], rows, out_grad.shape), None
