"""The rules whose result is csr."""

from functools import partial

import sparse

from opconform_libraries.numpy_like import FLOATS, NUMBERS, Array
from opconform_libraries.numpy_like.idioms import register_csr_idioms
from opconform_libraries.numpy_like.ufuncs import BINARY, KEEPING_ZERO, SHIFTS, register_ufunc
from opconform_libraries.sparse import BY_ROWS, backend

_OF_TWO_CSR = ("elemwise_add", "elemwise_sub", "elemwise_mul", "grad_add", "maximum", "minimum", "hypot")

kernel = partial(backend.kernel, dtypes=NUMBERS)
register = partial(register_ufunc, backend, dtypes=NUMBERS)

register_csr_idioms(backend)
for op, ufunc in KEEPING_ZERO.items():
    register(op, ufunc, "csr")
for op, ufunc in SHIFTS.items():
    register(op, ufunc, "csr", when="scalar == 0")
for op in _OF_TWO_CSR:
    register(op, BINARY[op], "csr", "csr")
for op in ("elemwise_mul", "broadcast_mul", "broadcast_div"):
    register(op, BINARY[op], "csr", "dense")
register("elemwise_mul", BINARY["elemwise_mul"], "dense", "csr")


@kernel("zeros_like", "csr")
def zeros_like(data: Array) -> Array:
    return sparse.zeros_like(data)


@kernel("cast_storage", "dense", when="stype == 'csr'")
def to_csr(data: Array, *, stype: str) -> Array:
    return sparse.GCXS.from_numpy(data, compressed_axes=BY_ROWS)


@kernel("concat", "csr...")
def concat(*data: Array, dim: int, num_args: int | None) -> Array:
    return sparse.concatenate(data, dim)


@kernel("dot", "dense", "csr", dtypes=FLOATS, when="not transpose_b and forward_stype != 'dense'")
def dot(lhs: Array, rhs: Array, **_: object) -> Array:
    return sparse.tensordot(lhs, rhs, axes=1, return_type=sparse.GCXS)
