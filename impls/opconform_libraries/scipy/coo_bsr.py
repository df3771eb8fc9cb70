"""Operators on coo and bsr, which SciPy spells as it does for csr."""

import operator
from functools import partial

from scipy.sparse import bsr_array, coo_array

from opconform_libraries.numpy_like import FLOATS, NUMBERS, Array
from opconform_libraries.numpy_like.idioms import on_stored_values, with_scalar
from opconform_libraries.scipy import backend
from opconform_libraries.scipy.csr import divide_a_copy
from opconform_libraries.scipy.linalg import sparse_dot

kernel = partial(backend.kernel, dtypes=NUMBERS)

kernel("mul_scalar", "coo|bsr")(with_scalar(operator.mul))
kernel("div_scalar", "coo|bsr", dtypes=FLOATS)(divide_a_copy)
kernel("scatter_plus_scalar", "coo|bsr")(on_stored_values(operator.iadd))
kernel("scatter_minus_scalar", "coo|bsr")(on_stored_values(operator.isub))
kernel("plus_scalar", "coo|bsr", when="scalar == 0")(with_scalar(operator.add))
kernel("minus_scalar", "coo|bsr", when="scalar == 0")(with_scalar(operator.sub))
kernel("elemwise_add", "bsr", "bsr|dense")(operator.add)
kernel("elemwise_add", "coo", "dense")(operator.add)
kernel("elemwise_add", "dense", "coo|bsr")(operator.add)
kernel("dot", "coo|bsr", "dense", dtypes=FLOATS)(sparse_dot)
kernel("dot", "dense", "coo|bsr", dtypes=FLOATS)(sparse_dot)


@kernel("elemwise_add", "coo", "coo")
def add_coo(lhs: Array, rhs: Array) -> Array:
    """The sum comes in CSR format."""
    return (lhs + rhs).tocoo()


@kernel("cast_storage", "dense|csr", when="stype == 'coo'")
def to_coo(data: Array, *, stype: str) -> Array:
    return coo_array(data, copy=True)


@kernel("cast_storage", "dense", when="stype == 'bsr'")
def to_bsr(data: Array, *, stype: str, block: tuple[int, int]) -> Array:
    return bsr_array(data, blocksize=block)


@kernel("cast_storage", "coo|bsr")
def convert(data: Array, *, stype: str) -> Array:
    return data.toarray() if stype == "dense" else data.asformat(stype, copy=True)
