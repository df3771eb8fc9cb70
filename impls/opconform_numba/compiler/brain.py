"""bfloat16 to and from float32 in LLVM IR, for scalars and vectors alike. It is a float32's upper half."""

from functools import partial
from typing import Any

from llvmlite import ir

from opconform_numba.compiler.half import constant, shaped_like


def widen(context: Any, builder: Any, stored: Any) -> Any:
    word = builder.zext(stored, shaped_like(stored, ir.IntType(32)))
    return builder.bitcast(builder.shl(word, constant(word, 16)), shaped_like(stored, ir.FloatType()))


def narrow(context: Any, builder: Any, value: Any) -> Any:
    """Round to nearest, ties to even."""
    word = builder.bitcast(value, shaped_like(value, ir.IntType(32)))
    number = partial(constant, word)
    odd = builder.and_(builder.lshr(word, number(16)), number(1))
    rounded = builder.lshr(builder.add(builder.add(word, odd), number(0x7FFF)), number(16))
    is_nan = builder.icmp_signed(">", builder.and_(word, number(0x7FFFFFFF)), number(0x7F800000))
    return builder.trunc(builder.select(is_nan, number(0x7FC0), rounded), shaped_like(value, ir.IntType(16)))
