"""Dense elementwise operators: NumPy's ufuncs, which take `out`."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from opconform_libraries.numpy_like import COMPARISONS, FLOATS, NUMBERS, Array, add_n, quadratic, with_scalar
from opconform_libraries.scipy import backend

ALL_FLOATS = (*FLOATS, "float16")
ALL_NUMBERS = (*NUMBERS, "float16")
OVERWRITING = ("write", "inplace")

_NAMESAKES = (
    *("abs", "negative", "sign", "square", "ceil", "floor", "trunc"),
    *("sqrt", "cbrt", "exp", "expm1", "log", "log1p", "degrees", "radians"),
    *("sin", "cos", "tan", "arcsin", "arctan", "sinh", "cosh", "tanh", "arcsinh", "arctanh"),
)
_UNARY: dict[str, Callable[..., Array]] = {
    **{name: getattr(np, name) for name in _NAMESAKES},
    "fix": np.trunc,
    "relu": lambda data, out: np.maximum(data, 0, out=out),
    "clip": np.clip,
}
_BINARY = {
    np.add: ("elemwise_add", "broadcast_add", "grad_add"),
    np.subtract: ("elemwise_sub", "broadcast_sub"),
    np.multiply: ("elemwise_mul", "broadcast_mul"),
    np.divide: ("elemwise_div", "broadcast_div", "scatter_elemwise_div"),
    np.maximum: ("maximum",),
    np.minimum: ("minimum",),
    np.hypot: ("hypot",),
    np.power: ("power",),
}
_WITH_SCALAR = {
    np.add: ("plus_scalar", "scatter_plus_scalar"),
    np.subtract: ("minus_scalar", "scatter_minus_scalar"),
    np.multiply: ("mul_scalar",),
    np.divide: ("div_scalar",),
}


def _register(op: str, function: Callable[..., Array], inputs: int, dtypes: tuple[str, ...]) -> None:
    @backend.kernel(op, *["dense"] * inputs, dtypes=dtypes, requests=OVERWRITING)
    def ufunc(*operands: Array, out: Array, req: str, **attributes: float) -> Array:
        return function(*operands, *attributes.values(), out=out)


def _dtypes_of(ufunc: object) -> tuple[str, ...]:
    return ALL_FLOATS if ufunc is np.divide else ALL_NUMBERS


for name, function in _UNARY.items():
    _register(name, function, 1, ALL_NUMBERS)
_register("sigmoid", special.expit, 1, FLOATS)
for inputs, table in ((2, _BINARY), (1, _WITH_SCALAR)):
    for function, names in table.items():
        for name in names:
            _register(name, function, inputs, _dtypes_of(function))

_kernel = partial(backend.kernel, dtypes=ALL_NUMBERS)
for name, comparison in COMPARISONS.items():
    _kernel(name, "dense")(with_scalar(comparison))
_kernel("copy", "dense")(lambda data: data.copy())
_kernel("zeros_like", "dense")(lambda data: np.zeros(data.shape, data.dtype))
backend.kernel("quadratic", "dense", dtypes=FLOATS)(quadratic)
backend.kernel("add_n", "dense...", dtypes=NUMBERS)(add_n)
