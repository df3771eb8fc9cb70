"""The rules whose result is dense.

The library may answer with a sparse array that has another fill value, so these kernels end in `asnumpy`.
"""

import operator
from collections.abc import Callable
from typing import Any

import sparse

from opconform_libraries.numpy_like import FLOATS, NUMBERS, Array
from opconform_libraries.numpy_like.idioms import add_n, mean, total
from opconform_libraries.numpy_like.regression import register_regression
from opconform_libraries.numpy_like.ufuncs import BINARY, FILLING, SHIFTS, types_for
from opconform_libraries.sparse import backend

_WITH_DENSE = ("elemwise_add", "elemwise_sub", "elemwise_div", "power", "broadcast_add", "broadcast_sub")


def _densified(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda *inputs, **attributes: sparse.asnumpy(function(*inputs, **attributes))


def _register(op: str, function: Callable[..., Array], *storage: str, **claim: Any) -> None:
    claim.setdefault("dtypes", types_for(op, NUMBERS))
    backend.kernel(op, *storage, **claim)(_densified(function))


def _dot(lhs: Array, rhs: Array, *, transpose_a: bool, transpose_b: bool, **_: object) -> Array:
    # `@` would first search both operands for NaN.
    return sparse.dot(lhs.T if transpose_a else lhs, rhs.T if transpose_b else rhs)


for op, ufunc in FILLING.items():
    _register(op, ufunc, "csr", serves_fallback=True)
for op, ufunc in SHIFTS.items():
    _register(op, ufunc, "csr", when="scalar != 0")
for op in _WITH_DENSE:
    _register(op, BINARY[op], "csr", "dense")
    _register(op, BINARY[op], "dense", "csr")
_register("add_n", add_n, "csr|dense...", when="any(one.stype == 'csr' for one in args)")
_register("where", sparse.where, "csr", "dense", "dense", dtypes={"condition": NUMBERS, "x": NUMBERS})
_register("cast_storage", lambda data, *, stype: data, "csr", when="stype == 'dense'")
_register("sum", total, "csr")
_register("mean", mean, "csr", dtypes=FLOATS)
_register("getnnz", lambda data, *, axis: data.nnz, "csr", when="axis is None")
_register("dot", _dot, "csr", "dense", dtypes=FLOATS, when="not transpose_a or forward_stype == 'dense'")
_register("dot", _dot, "dense", "csr", dtypes=FLOATS, when="transpose_b or forward_stype == 'dense'")
register_regression(backend, "csr", _densified(operator.sub))
