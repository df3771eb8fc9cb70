"""Elementwise operators on dense tensors."""

from functools import partial

import numpy as np

from opconform_libraries.numpy_like import DENSE_FLOATS, DENSE_NUMBERS, FLOATS
from opconform_libraries.numpy_like.idioms import COMPARISONS, add_n, copy, quadratic
from opconform_libraries.numpy_like.ufuncs import BINARY, FILLING, KEEPING_ZERO, SHIFTS, register_ufunc
from opconform_libraries.scipy import backend

_SCATTERED = {f"scatter_{op}": ufunc for op, ufunc in SHIFTS.items()}

for op, ufunc in (KEEPING_ZERO | FILLING | SHIFTS | _SCATTERED).items():
    register_ufunc(backend, op, ufunc, "dense", dtypes=FLOATS if op == "sigmoid" else DENSE_NUMBERS)
for op, ufunc in BINARY.items():
    register_ufunc(backend, op, ufunc, "dense", "dense", dtypes=DENSE_NUMBERS)

kernel = partial(backend.kernel, dtypes=DENSE_NUMBERS)
for op, compare in COMPARISONS.items():
    kernel(op, "dense")(compare)
kernel("copy", "dense")(copy)
kernel("cast_storage", "dense", when="stype == 'dense'")(copy)
kernel("zeros_like", "dense")(lambda data: np.zeros(data.shape, data.dtype))
kernel("quadratic", "dense", dtypes=DENSE_FLOATS)(quadratic)
kernel("add_n", "dense...")(add_n)
