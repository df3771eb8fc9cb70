"""float32 exponentials and logarithms within about one ulp, as branch-free polynomials that vectorize.

glibc's vector logarithm errs by almost four, which is more than a kernel may.
"""

import math
from functools import partial
from typing import Any

from llvmlite import ir

from opconform_numba.compiler.arithmetic import intrinsic_call

_I32, _F32 = ir.IntType(32), ir.FloatType()
# The high part has so few bits that its product with any exponent is exact.
LN2_HIGH = 355 / 512
LN2_LOW = math.log(2) - LN2_HIGH


def exp32(builder: Any, x: Any) -> Any:
    multiply_add = partial(intrinsic_call, builder, "fmuladd.f32", _F32)
    # Beyond these the result is 0 or infinite anyway. NaN passes through.
    for beyond, limit in (("<", _F32(-105.0)), (">", _F32(89.0))):
        x = builder.select(builder.fcmp_ordered(beyond, x, limit), limit, x)
    # Adding 1.5 · 2²³ rounds to a whole number, and leaves it in the low bits.
    shift = _F32(1.5 * 2**23)
    shifted = multiply_add(x, _F32(1 / math.log(2)), shift)
    whole = builder.fsub(shifted, shift)
    rest = multiply_add(whole, _F32(-LN2_LOW), multiply_add(whole, _F32(-LN2_HIGH), x))
    result = _F32(1 / math.factorial(7))
    for degree in reversed(range(7)):
        result = multiply_add(result, rest, _F32(1 / math.factorial(degree)))
    # Two factors reach the subnormals and infinity, which one exponent field cannot.
    exponent = builder.sub(builder.bitcast(shifted, _I32), builder.bitcast(shift, _I32))
    half = builder.ashr(exponent, _I32(1))
    for part in (half, builder.sub(exponent, half)):
        power = builder.shl(builder.add(part, _I32(127)), _I32(23))
        result = builder.fmul(result, builder.bitcast(power, _F32))
    return result


def log32(builder: Any, x: Any) -> Any:
    return _logarithm(builder, x, _F32(0.0))


def log1p32(builder: Any, x: Any) -> Any:
    rounded = builder.fadd(x, _F32(1.0))
    lost = builder.fsub(x, builder.fsub(rounded, _F32(1.0)))
    result = _logarithm(builder, rounded, builder.fdiv(lost, rounded))
    return builder.select(builder.fcmp_ordered("==", x, _F32(0.0)), x, result)


def _split(builder: Any, x: Any) -> tuple[Any, Any]:
    """`k` and `f` such that a positive `x` is 2ᵏ · (1 + f), with 1 + f between √½ and √2."""
    is_subnormal = builder.fcmp_ordered("<", x, _F32(2.0**-126))
    word = builder.bitcast(builder.select(is_subnormal, builder.fmul(x, _F32(2.0**23)), x), _I32)
    exponent = builder.ashr(builder.sub(word, builder.bitcast(_F32(math.sqrt(0.5)), _I32)), _I32(23))
    mantissa = builder.bitcast(builder.sub(word, builder.shl(exponent, _I32(23))), _F32)
    exponent = builder.sub(exponent, builder.select(is_subnormal, _I32(23), _I32(0)))
    return builder.sitofp(exponent, _F32), builder.fsub(mantissa, _F32(1.0))


def _logarithm(builder: Any, x: Any, correction: Any) -> Any:
    multiply_add = partial(intrinsic_call, builder, "fmuladd.f32", _F32)
    k, f = _split(builder, x)
    # log(1 + f) = 2 · artanh(s) = f + s · (2s²/3 + 2s⁴/5 + … − f), whose first term is exact.
    s = builder.fdiv(f, builder.fadd(f, _F32(2.0)))
    square, series = builder.fmul(s, s), _F32(2 / 9)
    for term in (_F32(2 / 7), _F32(2 / 5), _F32(2 / 3), builder.fneg(f)):
        series = multiply_add(series, square, term)
    small = multiply_add(s, series, multiply_add(k, _F32(LN2_LOW), correction))
    result = multiply_add(k, _F32(LN2_HIGH), builder.fadd(f, small))
    for test, special in (("==", -math.inf), ("<", math.nan)):
        result = builder.select(builder.fcmp_ordered(test, x, _F32(0.0)), _F32(special), result)
    return builder.select(builder.fcmp_ordered("<", x, _F32(math.inf)), result, x)
