"""The backend `numba`: compiled CPU kernels, threaded on large inputs.

A kernel is Python that picks loops and their ranges. The loops are serial, because `parallel=True` would take
five times as long to compile. Each specialization is compiled on first use and cached in a file of its own,
because numba's shared index is not safe when two processes write to it.

- `compiler/tasks.py` packs a loop and its arguments so that machine code can call it without the GIL.
- `threads.py` and `pool.py` share out the ranges, from 2¹⁷ elements of work. `NUMBA_NUM_THREADS` sets the
  number of threads. A sum's order follows the ranges, so the same number of threads gives the same result.
- `loops/elementwise.py` has one dense loop for each formula and type. Sparse, gathered and broadcast operands
  reach it in tiles of 4,096 elements, and results from 6 MiB bypass the cache.
- `compiler/matching.py` merges two csr rows eight entries at a time, with a sorting network.
- The kernels of models work on explicit lanes (`compiler/vectors.py`), with the polynomials of
  `compiler/probabilities.py`. `loops/attending.py` is attention in tiles.
- `allocation.py` starts a large result on a huge page. No memory is kept between calls.
- `compiler/library.py` has the float32 functions. `exp`, `log` and `log1p` are polynomials, and the others
  come from glibc's libmvec (2.35 or later, with AVX2). Elsewhere, and in float64, they are the C library's.
"""

import importlib
import importlib.util
import pkgutil

from opconform import Backend, Unavailable


def _probe() -> None:
    if importlib.util.find_spec("numba") is None:
        raise Unavailable("numba is not installed: pip install numba")


def _register() -> None:
    """A module registers its kernels when it is imported."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")


backend = Backend("numba", probe=_probe, setup=_register)
