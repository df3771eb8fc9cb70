"""What a small `opconform.call` on numba costs, beside SciPy's operator: python benchmarks/small_calls.py"""

import timeit
from functools import partial
from operator import add, matmul, mul

import numpy as np
import scipy.sparse

from opconform import Csr, call

theirs, other = (scipy.sparse.random(50, 50, 0.1, "csr", "float32", random_state=seed) for seed in (0, 1))
ours, second = (Csr(one.data, one.indices, one.indptr, one.shape) for one in (theirs, other))
dense = np.ones((50, 8), "float32")
on_numba = partial(call, backend="numba")
PAIRS = {
    "dot": (partial(on_numba, "dot", ours, dense), partial(matmul, theirs, dense)),
    "elemwise_add": (partial(on_numba, "elemwise_add", ours, second), partial(add, theirs, other)),
    "mul_scalar": (partial(on_numba, "mul_scalar", ours, scalar=2.0), partial(mul, theirs, 2.0)),
}

for name, pair in PAIRS.items():
    own_us, their_us = (min(timeit.repeat(function, number=10, repeat=200)) * 1e5 for function in pair)
    print(f"{name}: {own_us:.0f} µs, SciPy {their_us:.0f} µs")
