"""Real data races, which need two threads running at once to show."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from zoo import correct
from zoo.correct import F32
from zoo.registry import wrong


@cache
def _parallel_scatter():
    import numba

    @numba.njit(parallel=True)
    def scatter(terms, segments, sums):
        for term in numba.prange(len(terms)):
            for column in range(terms.shape[1]):
                sums[segments[term], column] += terms[term, column]

    return scatter


def _racy_segment_sums(terms, segments, count):
    sums = np.zeros((count, terms.shape[1]), terms.dtype)
    # Fresh C-ordered copies keep numba to one signature.
    _parallel_scatter()(terms.copy(), segments.astype(np.int64), sums)
    return sums


@wrong(
    "race",
    "take.backward",
    "dense",
    "dense",
    "dense",
    dtypes=F32,
    when="axis == 0 and indices.ndim == 1",
    size_dependent=True,
)
def take_gradient_without_atomics(out_grad, a, indices, *, axis, mode, wrt):
    """Scatters in parallel over the indices, so updates to a repeated one are lost."""
    rows = correct.positions(indices, len(a), mode)
    return _racy_segment_sums(correct.as_rows(out_grad), rows, len(a)).reshape(a.shape), None


@wrong("race", "dot", "csr", "dense", dtypes=F32, when=correct.CSR_TRANSPOSED_TO_DENSE, size_dependent=True)
def dot_transposed_without_atomics(lhs, rhs, **attrs):
    """Works in parallel over the entries of lhs, though those of one column share a row of the result."""
    return _racy_segment_sums(lhs.data[:, None] * rhs[correct.rows_of(lhs)], lhs.indices, lhs.shape[1])


@wrong("race", "logistic_regression_output", "dense", "dense", dtypes=F32, size_dependent=True)
def logistic_threads_share_scratch(data, label, *, grad_scale):
    """Gives blocks of 16,384 elements to four threads, which share one scratch buffer."""
    flat, block = data.ravel(), 1 << 14
    result, scratch = np.empty_like(flat), np.empty(block, flat.dtype)

    @np.errstate(all="ignore")
    def work(start):
        part = flat[start : start + block]
        decay = np.exp(-part, out=scratch[: len(part)])
        np.divide(1, 1 + decay, out=result[start : start + block])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(0, len(flat), block)))
    return result.reshape(data.shape)
