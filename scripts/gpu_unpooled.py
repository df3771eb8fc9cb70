"""The backend `cupy` as compute-sanitizer needs it: each array is an allocation of exactly its own size.

CuPy's pool and the checker's guard bands would both make a small overrun a legal access.
"""

import cupy

from opconform_cupy import backend

__all__ = ["backend"]

cupy.cuda.set_allocator(None)
backend.device.guard_bands = False
