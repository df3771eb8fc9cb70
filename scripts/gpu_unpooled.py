"""The backend `cupy` without CuPy's memory pool, which would hide small overruns from compute-sanitizer."""

import cupy

from opconform_cupy import backend

__all__ = ["backend"]

cupy.cuda.set_allocator(None)
