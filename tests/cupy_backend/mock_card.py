"""A backend on a mock of CuPy, whose card has as many MiB free as the file `$MOCK_CARD` says.

The pool follows CuPy 14: it keeps what is freed, and refuses to grow past its limit or past the card.
"""

import os
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np

from opconform import Backend
from opconform_cupy import CupyDevice


class Pool:
    held = limit = 0

    def total_bytes(self):
        return self.held

    def get_limit(self):
        return self.limit

    def set_limit(self, size):
        self.limit = size

    def free_all_blocks(self):
        self.held = 0

    def take(self, mib):
        if 0 < self.limit < self.held + (mib << 20) or mib << 20 > free_bytes():
            raise MemoryError(f"Out of memory allocating {mib << 20:,} bytes")
        self.held += mib << 20


class MockArray(np.ndarray):
    def get(self):
        return np.array(self)

    def set(self, array):
        self[...] = array


def free_bytes():
    return int(Path(os.environ["MOCK_CARD"]).read_text()) << 20


def empty(shape, dtype):
    if np.dtype(dtype).name == "bfloat16":
        raise ValueError(f"Unsupported dtype {dtype}")
    return np.empty(shape, dtype).view(MockArray)


class MockCard(CupyDevice):
    def __init__(self):
        self.pool = Pool()
        self._module = MagicMock(ndarray=MockArray, empty=empty, get_default_memory_pool=lambda: self.pool)
        self._module.cuda.runtime.memGetInfo = lambda: (free_bytes(), 80 << 30)
        self._module.cuda.runtime.getDeviceProperties = lambda _: {"name": b"mock card"}

    def probe(self):
        """It needs no driver."""


backend = Backend("mock", device=MockCard())


def taking(mib, function):
    def kernel(data):
        backend.device.pool.take(mib)
        return backend.device.upload(function(data.get()))

    return kernel


backend.kernel("negative", "dense")(taking(500, np.negative))
backend.kernel("abs", "dense")(taking(4000, np.abs))
