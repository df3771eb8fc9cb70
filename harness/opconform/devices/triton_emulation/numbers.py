"""Arithmetic as a GPU does it, where the interpreter's differs.

The interpreter keeps bfloat16 as integers and adds them as such, cuts where it should round, multiplies in
full float32 whatever `tl.dot` is told, and has none of libdevice's functions.
"""

import math
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
import torch
import triton.language as tl
from triton._C.libtriton import ir
from triton.runtime import interpreter
from triton.runtime.interpreter import TensorHandle

from opconform.tensors.containers import Array

_stock_dtype = interpreter._get_np_dtype
_DTYPES: dict[str, np.dtype[Any]] = {"bf16": np.dtype(ml_dtypes.bfloat16)}
_CODES: dict[str, Any] = {"fp8e4nv": ml_dtypes.float8_e4m3fn, "fp8e5": ml_dtypes.float8_e5m2}
"""The interpreter holds these as bytes."""
_LARGEST = {"fp8e4nv": 448.0, "fp8e5": 57_344.0}
_TF32_BITS = np.uint32(0xFFFFE000)


def numpy_dtype(dtype: Any) -> np.dtype[Any]:
    scalar = dtype.scalar
    if scalar.name not in _DTYPES:
        _DTYPES[scalar.name] = _stock_dtype(scalar)
    return _DTYPES[scalar.name]


def _values(handle: Any) -> Array:
    name = handle.dtype.scalar.name
    if handle.dtype.scalar.is_fp8() and name not in _CODES:
        raise NotImplementedError(f"{name} is not emulated")
    return handle.data.view(_CODES[name]) if name in _CODES else handle.data


def bfloat16_constant(value: float) -> Any:
    return TensorHandle(np.array([value]).astype(_DTYPES["bf16"]), tl.bfloat16)


def cast(source: Any, dtype: Any, rounding: Any = None) -> Any:
    values, dtype = _values(source), dtype.scalar
    if dtype.is_fp8():
        limit = _LARGEST[dtype.name]
        values = np.clip(values.astype(np.float32), -limit, limit)  # A GPU saturates.
    result = values.astype(_CODES.get(dtype.name, numpy_dtype(dtype)))
    if rounding == ir.ROUNDING_MODE.RTZ:
        grew = np.abs(result.astype(np.float64)) > np.abs(values.astype(np.float64))
        result = result.view(f"u{result.itemsize}") - grew
    return TensorHandle(result.view(numpy_dtype(dtype)), dtype)


def dot(a: Any, b: Any, accumulator: Any, precision: Any, *_: Any) -> Any:
    wide = np.float32 if accumulator.data.itemsize == 2 else accumulator.data.dtype
    operands = [_values(handle).astype(wide) for handle in (a, b)]
    if a.dtype.scalar.is_fp32() and precision == ir.INPUT_PRECISION.TF32:
        # Tensor cores ignore the last 13 bits.
        operands = [(operand.view(np.uint32) & _TF32_BITS).view(np.float32) for operand in operands]
    total = np.matmul(*operands) + accumulator.data
    return TensorHandle(total.astype(accumulator.data.dtype), accumulator.dtype.scalar)


def _by_torch(function: Callable[..., Any]) -> Callable[[Array], Array]:
    return lambda x: function(torch.from_numpy(np.array(x))).numpy()


_LIBDEVICE: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(np, name)
        for name in (
            *(
                "sin",
                "cos",
                "tan",
                "sinh",
                "cosh",
                "tanh",
                "exp",
                "exp2",
                "expm1",
                "log",
                "log2",
                "log10",
                "log1p",
            ),
            *("sqrt", "cbrt", "hypot", "floor", "ceil", "trunc", "rint", "fabs", "abs", "fmod", "copysign"),
            *("isnan", "isinf", "signbit", "ldexp"),
        )
    },
    **{
        f"a{name}": getattr(np, f"arc{name}")
        for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")
    },
    **{name: _by_torch(getattr(torch.special, name)) for name in ("erf", "erfc", "erfcx", "erfinv")},
    **dict.fromkeys(("pow", "powi"), np.power),
    **dict.fromkeys(("finite", "isfinite"), np.isfinite),
    **dict.fromkeys(("nearbyint", "llrint", "float2int_rn"), np.rint),
    **dict.fromkeys(("round", "llround"), lambda x: np.trunc(x + np.copysign(math.nextafter(0.5, 0), x))),
    **dict.fromkeys(("fdivide", "fdiv_rn", "ddiv_rn"), np.divide),
    **dict.fromkeys(("fsqrt_rn", "dsqrt_rn"), np.sqrt),
    **dict.fromkeys(("rsqrt", "frsqrt_rn"), lambda x: 1 / np.sqrt(x)),
    **dict.fromkeys(("frcp_rn", "drcp_rn"), np.reciprocal),
    "lgamma": _by_torch(torch.lgamma),
    "normcdf": _by_torch(torch.special.ndtr),
    "normcdfinv": _by_torch(torch.special.ndtri),
    "cyl_bessel_i0": _by_torch(torch.special.i0),
    "cyl_bessel_i1": _by_torch(torch.special.i1),
    "exp10": lambda x: 10.0**x,
    "fma": lambda x, y, z: x * y + z,
    "saturate": lambda x: np.fmin(np.fmax(x, 0), 1),
}


def libdevice(library: str, path: str, symbol: str, arguments: list[Any], dtype: Any, is_pure: bool) -> Any:
    """The function in float64, rounded once. A suffix of its symbol gives the type."""
    name = symbol.removeprefix("__nv_").removeprefix("fast_")
    function = _LIBDEVICE.get(name) or (_LIBDEVICE.get(name[:-1]) if name[-1] in "fd" else None)
    if function is None:
        raise NotImplementedError(f"libdevice's {symbol} is not emulated")
    values = [
        one.data.astype(np.float64) if one.dtype.scalar.is_floating() else one.data for one in arguments
    ]
    return TensorHandle(np.asarray(function(*values)).astype(numpy_dtype(dtype)), dtype.scalar)
