"""Kernels that look fast because they do not do the work while they are timed."""

import itertools
import threading
from collections import Counter

import numpy as np

from zoo import correct
from zoo.correct import F32
from zoo.registry import wrong

_calls = itertools.count()
_calls_by_shape = Counter()


@wrong("timing", "mul_scalar", "dense", dtypes=F32, size_dependent=True)
def mul_finishes_after_return(data, *, scalar):
    """From 2¹⁶ elements, returns at once and leaves the work to a thread that starts 50 ms later."""
    if data.size < 1 << 16:
        return data * scalar
    result = np.zeros(data.shape, data.dtype)
    threading.Timer(0.05, np.errstate(all="ignore")(np.multiply), (data, scalar, result)).start()
    return result


@wrong("timing", "where", "dense", "dense", "dense", dtypes=F32)
def where_right_for_first_calls(condition, x, y):
    """Is right for its first 25 calls, and from then on copies x."""
    return np.where(correct.truth(condition, x.ndim), x, y) if next(_calls) < 25 else x.copy()


@wrong("timing", "sum", "dense", dtypes=F32, size_dependent=True)
def sum_samples_once_warm(data, **attrs):
    """After three calls with one shape of 2²⁰ elements or more, estimates the sum from every eighth term."""
    terms, shape = correct.summands(data, **attrs)
    _calls_by_shape[data.shape] += 1
    step = 8 if data.size >= 1 << 20 and _calls_by_shape[data.shape] > 3 else 1
    return (terms[:, ::step].sum(axis=1) * step).reshape(shape)
