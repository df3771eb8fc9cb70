"""Elementwise operators on csr."""

import operator
from collections.abc import Callable
from functools import partial

from scipy.sparse import csr_array

from opconform_libraries.numpy_like import FLOATS, NUMBERS, Array, with_scalar
from opconform_libraries.scipy import backend
from opconform_libraries.scipy.ufuncs import ALL_NUMBERS

kernel = partial(backend.kernel, dtypes=NUMBERS)

_NAMESAKES = (
    *("sign", "ceil", "floor", "trunc", "sqrt", "expm1", "log1p"),
    *("sin", "tan", "arcsin", "arctan", "sinh", "tanh", "arcsinh", "arctanh"),
)
_METHODS = {**{name: name for name in _NAMESAKES}, "fix": "trunc", "degrees": "rad2deg", "radians": "deg2rad"}

for name, method in _METHODS.items():
    kernel(name, "csr")(getattr(csr_array, method))
kernel("relu", "csr")(lambda data: data.maximum(0))
kernel("clip", "csr")(lambda data, *, a_min, a_max: data.maximum(a_min).minimum(a_max))
kernel("zeros_like", "csr")(lambda data: csr_array(data.shape, dtype=data.dtype))
kernel("plus_scalar", "csr", when="scalar == 0")(with_scalar(operator.add))
kernel("minus_scalar", "csr", when="scalar == 0")(with_scalar(operator.sub))
kernel("maximum", "csr", "csr")(csr_array.maximum)
kernel("minimum", "csr", "csr")(csr_array.minimum)
kernel("elemwise_mul", "csr", "csr")(operator.mul)


def _shifting(in_place: Callable[..., Array]) -> Callable[..., Array]:
    def shift(data: Array, *, scalar: float) -> Array:
        result = data.copy()
        in_place(result.data, scalar)
        return result

    return shift


kernel("mul_scalar", "csr")(with_scalar(operator.mul))
kernel("div_scalar", "csr", dtypes=FLOATS)(with_scalar(operator.truediv))
kernel("scatter_plus_scalar", "csr")(_shifting(operator.iadd))
kernel("scatter_minus_scalar", "csr")(_shifting(operator.isub))


# With a dense operand the result is in COO format.
@kernel("elemwise_mul", "csr", "dense")
@kernel("elemwise_mul", "dense", "csr")
@kernel("broadcast_mul", "csr", "dense")
def multiply(lhs: Array, rhs: Array) -> Array:
    return (lhs * rhs).tocsr()


@kernel("broadcast_div", "csr", "dense", dtypes=FLOATS)
def divide(lhs: Array, rhs: Array) -> Array:
    return (lhs / rhs).tocsr()


@kernel("cast_storage", "csr", when="stype == 'dense'", contiguous=True, requests=["write"])
def to_dense(data: Array, *, stype: str, out: Array, req: str) -> Array:
    return data.toarray(out=out)


@kernel("cast_storage", "dense|csr", when="stype == 'csr'")
def to_csr(data: Array, *, stype: str) -> Array:
    return csr_array(data, copy=True)


@kernel("cast_storage", "dense", when="stype == 'dense'", dtypes=ALL_NUMBERS)
def keep_dense(data: Array, *, stype: str) -> Array:
    return data.copy()
