"""float16 to and from float32 in LLVM IR, for scalars and vectors alike.

Without hardware support LLVM would call a runtime library that numba does not link, so the conversion is
then spelled out in branch-free integer arithmetic.
"""

from functools import partial
from typing import Any

from llvmlite import ir

_I16, _I32, _F32 = ir.IntType(16), ir.IntType(32), ir.FloatType()
_REBIAS = (127 - 15) << 23
_SMALLEST_NORMAL = (127 - 14) << 23
_FIRST_TOO_LARGE = (127 + 16) << 23
_INFINITY = 0xFF << 23
_ONE_HALF = (127 - 1) << 23


def shaped_like(value: Any, element: Any) -> Any:
    """The type `element`, as a vector if `value` is one."""
    return ir.VectorType(element, value.type.count) if isinstance(value.type, ir.VectorType) else element


def constant(like: Any, number: float) -> Any:
    return like.type([number] * like.type.count if isinstance(like.type, ir.VectorType) else number)


def _in_hardware(context: Any) -> bool:
    triple, _, features = context.codegen().magic_tuple()
    return triple.startswith(("aarch64", "arm64")) or {"+f16c", "+avx"} <= set(features.split(","))


def widen(context: Any, builder: Any, stored: Any) -> Any:
    floats, words = shaped_like(stored, _F32), shaped_like(stored, _I32)
    if _in_hardware(context):
        return builder.fpext(builder.bitcast(stored, shaped_like(stored, ir.HalfType())), floats)
    word = builder.zext(stored, words)
    number = partial(constant, word)
    magnitude = builder.and_(word, number(0x7FFF))
    shifted = builder.shl(magnitude, number(13))
    count = builder.sitofp(magnitude, floats)
    subnormal = builder.bitcast(builder.fmul(count, constant(count, 2.0**-24)), words)
    is_subnormal = builder.icmp_signed("<", magnitude, number(0x0400))
    is_finite = builder.icmp_signed("<", magnitude, number(0x7C00))
    finite = builder.select(is_subnormal, subnormal, builder.add(shifted, number(_REBIAS)))
    unsigned = builder.select(is_finite, finite, builder.or_(shifted, number(_INFINITY)))
    sign = builder.shl(builder.and_(word, number(0x8000)), number(16))
    return builder.bitcast(builder.or_(unsigned, sign), floats)


def narrow(context: Any, builder: Any, value: Any) -> Any:
    """Round to nearest, ties to even."""
    halves, words = shaped_like(value, _I16), shaped_like(value, _I32)
    if _in_hardware(context):
        return builder.bitcast(builder.fptrunc(value, shaped_like(value, ir.HalfType())), halves)
    word = builder.bitcast(value, words)
    number = partial(constant, word)
    magnitude = builder.and_(word, number(0x7FFFFFFF))
    # An ulp of 0.5 is the smallest subnormal float16, so this addition does the rounding.
    aligned = builder.fadd(builder.bitcast(magnitude, value.type), constant(value, 0.5))
    subnormal = builder.sub(builder.bitcast(aligned, words), number(_ONE_HALF))
    odd = builder.and_(builder.lshr(magnitude, number(13)), number(1))
    normal = builder.lshr(builder.add(builder.add(magnitude, odd), number(0xFFF - _REBIAS)), number(13))
    is_nan = builder.icmp_signed(">", magnitude, number(_INFINITY))
    is_subnormal = builder.icmp_signed("<", magnitude, number(_SMALLEST_NORMAL))
    unsigned = builder.select(
        builder.icmp_signed("<", magnitude, number(_FIRST_TOO_LARGE)),
        builder.select(is_subnormal, subnormal, normal),
        builder.select(is_nan, number(0x7E00), number(0x7C00)),
    )
    sign = builder.and_(builder.lshr(word, number(16)), number(0x8000))
    return builder.trunc(builder.or_(unsigned, sign), halves)
