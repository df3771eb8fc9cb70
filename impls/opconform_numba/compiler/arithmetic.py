"""Primitives on numbers, where Python's operators mean something else or would not vectorize."""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from opconform_numba.compiler.memory import primitive

_I32, _I64, _F32 = ir.IntType(32), ir.IntType(64), ir.FloatType()
# The high part has so few bits that its product with any exponent is exact.
_LN2_HIGH = 355 / 512
_LN2_LOW = math.log(2) - _LN2_HIGH


def _llvm(builder: Any, name: str, result: Any, *args: Any) -> Any:
    function_type = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, f"llvm.{name}"), args)


@primitive
def like(typing: Any, model: Any, number: Any) -> Any:
    """`number` in the type of `model`. A bare literal would promote float32 to float64."""
    return model(model, model), lambda context, builder, signature, args: args[1]


@primitive
def divide(typing: Any, a: Any, b: Any) -> Any:
    """`a / b`. Integers truncate and wrap, and never trap: a zero divisor gives 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(a, types.Float):
            return builder.fdiv(*args)
        traps = builder.icmp_unsigned("<=", builder.add(args[1], _I64(1)), _I64(1))
        quotient = builder.sdiv(args[0], builder.select(traps, _I64(1), args[1]))
        return builder.select(traps, builder.mul(*args), quotient)

    return a(a, a), emit


@primitive
def truncated(typing: Any, number: Any) -> Any:
    """`int(number)`, but defined everywhere: it saturates, and NaN gives 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(number, types.Integer):
            return args[0]
        return _llvm(builder, f"fptosi.sat.i64.f{number.bitwidth}", _I64, args[0])

    return types.int64(number), emit


@primitive
def zero_unless(typing: Any, condition: Any, number: Any) -> Any:
    """`number if condition else 0`, without a branch."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(number.bitwidth)
        # Passing the mask through empty assembly keeps LLVM from recognizing a choice, and branching.
        mask = builder.asm(ir.FunctionType(word, [word]), "", "=r,0", [builder.sext(args[0], word)], False)
        kept = builder.and_(builder.bitcast(args[1], word), mask)
        return builder.bitcast(kept, args[1].type)

    return number(types.boolean, number), emit


@primitive
def count_ones(typing: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, args: builder.ctpop(args[0])


@primitive
def lowest_one(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit."""
    return word(word), lambda context, builder, signature, args: builder.cttz(args[0], cgutils.false_bit)


@primitive
def exp(typing: Any, x: Any) -> Any:
    """In float32 a polynomial within about one ulp, since a call to the C library does not vectorize."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return (
            _exp32(builder, args[0]) if x == types.float32 else _llvm(builder, "exp.f64", args[0].type, *args)
        )

    return x(x), emit


def _exp32(builder: Any, x: Any) -> Any:
    def multiply_add(a: Any, b: Any, c: Any) -> Any:
        return _llvm(builder, "fmuladd.f32", _F32, a, b, c)

    # Beyond these the result is 0 or infinite anyway. NaN passes through.
    for beyond, limit in (("<", _F32(-105.0)), (">", _F32(89.0))):
        x = builder.select(builder.fcmp_ordered(beyond, x, limit), limit, x)
    # Adding 1.5 · 2²³ rounds to a whole number, and leaves it in the low bits.
    shift = _F32(1.5 * 2**23)
    shifted = multiply_add(x, _F32(1 / math.log(2)), shift)
    whole = builder.fsub(shifted, shift)
    rest = multiply_add(whole, _F32(-_LN2_LOW), multiply_add(whole, _F32(-_LN2_HIGH), x))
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
