"""Primitives on numbers, where Python's operators mean something else or would not vectorize."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from opconform_numba.compiler.memory import primitive

_I64 = ir.IntType(64)


def intrinsic_call(builder: Any, name: str, result: Any, *args: Any) -> Any:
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
        return intrinsic_call(builder, f"fptosi.sat.i64.f{number.bitwidth}", _I64, args[0])

    return types.int64(number), emit


@primitive
def either(typing: Any, condition: Any, a: Any, b: Any) -> Any:
    """`a if condition else b` for integers, without a branch."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        choice = builder.select(*args)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return types.int64(types.boolean, types.int64, types.int64), emit


@primitive
def count_ones(typing: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, args: builder.ctpop(args[0])


@primitive
def lowest_one(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit."""
    return word(word), lambda context, builder, signature, args: builder.cttz(args[0], cgutils.false_bit)
