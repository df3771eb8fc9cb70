"""Dense products. Those with a csr operand and a dense result are shared with pydata sparse."""

import math

import numpy as np
from scipy.sparse import csr_array

from opconform_libraries.numpy_like import FLOATS, Array
from opconform_libraries.scipy import backend
from opconform_libraries.scipy.ufuncs import ALL_FLOATS


@backend.kernel("dot", "dense", "dense", dtypes=ALL_FLOATS)
def dot(lhs: Array, rhs: Array, *, transpose_a: bool, transpose_b: bool, **_: object) -> Array:
    return np.tensordot(lhs, rhs, axes=(0 if transpose_a else -1, -1 if transpose_b else 0))


@backend.kernel("dot", "dense", "csr", dtypes=FLOATS, when="not transpose_b and forward_stype != 'dense'")
def dot_to_csr(lhs: Array, rhs: Array, **_: object) -> Array:
    return csr_array(lhs @ rhs)


@backend.kernel("fully_connected", "dense...", dtypes=FLOATS)
def fully_connected(data: Array, weight: Array, bias: Array = None, *, flatten: bool, **_: object) -> Array:
    output = (data.reshape(len(data), math.prod(data.shape[1:])) if flatten else data) @ weight.T
    if bias is not None:
        output += bias.ravel()
    return output
