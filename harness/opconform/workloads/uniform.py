"""The values of a generated tensor. Each timed call needs new ones, so drawing them must be quick."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from opconform.cases.drawing.values import within
from opconform.results.machine import usable_cores
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import compute_dtype, dtype_named

_RUN, _CHUNK = 1 << 20, 1 << 17
"""Each run has its own generator, so the number of threads changes nothing. A chunk stays in the cache."""


def uniform_values(
    rng: np.random.Generator, count: int, dtype: str, domain: tuple[float, float] | None
) -> Array:
    """Floats from −2 to 2, evenly, and then folded into the domain."""
    values, wide = np.empty(count, dtype_named(dtype)), np.dtype(compute_dtype(dtype))
    digits, seed = np.finfo(wide).nmant + 1, int(rng.integers(1 << 63))

    def fill(first: int) -> None:
        source = np.random.SFC64([seed, first])
        for start in range(first, min(first + _RUN, count), _CHUNK):
            chunk = values[start : start + _CHUNK]
            bits = source.random_raw(-(-chunk.size * wide.itemsize // 8)).view(f"i{wide.itemsize}")
            bits >>= 8 * wide.itemsize - digits
            np.multiply(bits[: chunk.size], 2.0 ** (2 - digits), chunk, dtype=wide, casting="unsafe")
            if domain:
                chunk[...] = within(chunk, domain)

    with ThreadPoolExecutor(usable_cores()) as threads:
        list(threads.map(fill, range(0, count, _RUN)))
    return values
