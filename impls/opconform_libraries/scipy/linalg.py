"""Products, and the layers of a network."""

import math
import operator

import numpy as np
from scipy.sparse import csr_array

from opconform_libraries.numpy_like import DENSE_FLOATS, FLOATS, Array
from opconform_libraries.numpy_like.regression import register_regression
from opconform_libraries.scipy import backend

register_regression(backend, "dense", operator.sub)
# SciPy adds the entries of a csr array to a copy of a dense one, but densifies it to subtract it.
register_regression(backend, "csr", lambda output, label: -label + output)


@backend.kernel("dot", "dense", "dense", dtypes=DENSE_FLOATS)
def dot(lhs: Array, rhs: Array, *, transpose_a: bool, transpose_b: bool, **_: object) -> Array:
    return np.tensordot(lhs, rhs, axes=(0 if transpose_a else -1, -1 if transpose_b else 0))


@backend.kernel("dot", "csr", "dense", dtypes=FLOATS, when="not transpose_a or forward_stype == 'dense'")
@backend.kernel("dot", "dense", "csr", dtypes=FLOATS, when="transpose_b or forward_stype == 'dense'")
def sparse_dot(lhs: Array, rhs: Array, *, transpose_a: bool, transpose_b: bool, **_: object) -> Array:
    return (lhs.T if transpose_a else lhs) @ (rhs.T if transpose_b else rhs)


@backend.kernel("dot", "dense", "csr", dtypes=FLOATS, when="not transpose_b and forward_stype != 'dense'")
def dot_to_csr(lhs: Array, rhs: Array, **_: object) -> Array:
    return csr_array(lhs @ rhs)


@backend.kernel("fully_connected", "dense...", dtypes=DENSE_FLOATS)
def fully_connected(data: Array, weight: Array, bias: Array = None, *, flatten: bool, **_: object) -> Array:
    output = (data.reshape(len(data), math.prod(data.shape[1:])) if flatten else data) @ weight.T
    if bias is not None:
        output += bias.ravel()
    return output
