"""Kernels that kill their process, never return, or take all its memory. Call them only in a worker."""

import ctypes
import os
import signal
import time

import numpy as np

from zoo import correct
from zoo.correct import F32
from zoo.registry import wrong


@wrong("crash", "mul_scalar", "csr", dtypes=F32)
def mul_dereferences_null(data, *, scalar):
    """Prefetches the first value through a pointer that is null when nothing is stored."""
    ctypes.memmove(ctypes.create_string_buffer(4), data.data.ctypes.data if len(data.data) else 0, 4)
    return correct.with_values(data, data.data * scalar)


@wrong("crash", "div_scalar", "dense", dtypes=["int32"])
def div_traps_on_overflow(data, *, scalar):
    """Dies of SIGFPE for the lowest integer over −1, as x86's division does."""
    if scalar == -1 and (data == np.iinfo(data.dtype).min).any():
        signal.raise_signal(signal.SIGFPE)
    return correct.truncated_quotient(data, scalar)


@wrong("crash", "retain", "row_sparse", "dense", dtypes=F32)
def retain_aborts_on_repeat(data, indices):
    """Asserts, as C does, that no row is listed twice."""
    rows = correct.listed_rows(indices, data.shape[0])
    if len(rows) != indices.size:
        os.abort()
    return correct.retained(data, rows)


@wrong("crash", "sum", "dense", dtypes=F32)
def sum_hangs_without_terms(data, **attrs):
    """Halves the terms until one is left, which never happens when there are none."""
    terms, shape = correct.summands(data.copy(), **attrs)
    while terms.shape[1] != 1:
        terms = np.pad(terms, [(0, 0), (0, terms.shape[1] % 2)])
        terms = terms[:, ::2] + terms[:, 1::2]
    return terms.reshape(shape)


@wrong("crash", "take", "csr", "dense", dtypes=F32)
def take_grows_without_end(a, indices, *, axis, mode):
    """Adds pages for a result that stores more than its input, and never updates the capacity."""
    result = correct.gather_csr(a, indices, mode)
    capacity, pages = len(a.data), []
    while capacity < len(result.data):
        pages.append(np.ones(1 << 20, a.dtype))
        time.sleep(0.005)  # Under 1 GB/s, so that a watchdog can act before the machine suffers.
    return result
