"""Elementwise operators on csr, and conversions."""

import operator
from functools import partial

from scipy.sparse import csr_array

from opconform_libraries.numpy_like import FLOATS, NUMBERS, Array
from opconform_libraries.numpy_like.idioms import add_n, register_csr_idioms, with_scalar
from opconform_libraries.scipy import backend

_NAMESAKES = (
    *("sign", "ceil", "floor", "trunc", "sqrt", "expm1", "log1p"),
    *("sin", "tan", "arcsin", "arctan", "sinh", "tanh", "arcsinh", "arctanh"),
)
_UNARY = {
    **{name: getattr(csr_array, name) for name in _NAMESAKES},
    "fix": csr_array.trunc,
    "degrees": csr_array.rad2deg,
    "radians": csr_array.deg2rad,
    "abs": operator.abs,
    "negative": operator.neg,
    "square": lambda data: data**2,
    "relu": lambda data: data.maximum(0),
    "clip": lambda data, *, a_min, a_max: data.maximum(a_min).minimum(a_max),
    "zeros_like": lambda data: csr_array(data.shape, dtype=data.dtype),
    "mul_scalar": with_scalar(operator.mul),
}
_BINARY = {
    "elemwise_add": operator.add,
    "grad_add": operator.add,
    "elemwise_sub": operator.sub,
    "elemwise_mul": operator.mul,
    "maximum": csr_array.maximum,
    "minimum": csr_array.minimum,
}
_WITH_DENSE = {
    **dict.fromkeys(("elemwise_add", "broadcast_add"), operator.add),
    **dict.fromkeys(("elemwise_sub", "broadcast_sub"), operator.sub),
}

kernel = partial(backend.kernel, dtypes=NUMBERS)

register_csr_idioms(backend)
for op, function in _UNARY.items():
    kernel(op, "csr")(function)
for op, function in _BINARY.items():
    kernel(op, "csr", "csr")(function)
for op, function in _WITH_DENSE.items():
    kernel(op, "csr", "dense")(function)
    kernel(op, "dense", "csr")(function)
kernel("add_n", "csr|dense...", when="any(one.stype == 'csr' for one in args)")(add_n)
kernel("plus_scalar", "csr", when="scalar == 0")(with_scalar(operator.add))
kernel("minus_scalar", "csr", when="scalar == 0")(with_scalar(operator.sub))


@kernel("mul_scalar", "csr", requests=["inplace"])
def multiply_in_place(data: Array, *, scalar: float, out: Array, req: str) -> Array:
    data *= scalar
    return data


@kernel("div_scalar", "csr", dtypes=FLOATS)
def divide_a_copy(data: Array, *, scalar: float) -> Array:
    # `/` would convert to float64 first, which takes several times as long.
    quotient = data.copy()
    quotient /= scalar
    return quotient


@kernel("div_scalar", "csr", dtypes=FLOATS, requests=["inplace"])
def divide_in_place(data: Array, *, scalar: float, out: Array, req: str) -> Array:
    data /= scalar
    return data


# With a dense operand, a product or a quotient comes in COO format.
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


@kernel("cast_storage", "dense", when="stype == 'csr'")
def to_csr(data: Array, *, stype: str) -> Array:
    return csr_array(data)
