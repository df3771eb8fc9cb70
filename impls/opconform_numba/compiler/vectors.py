"""Arithmetic on lanes, and their way to and from rows of any length.

`+`, `-` and `*` work lane by lane, and a number on the right stands for itself in every lane. A product may
be fused with a sum, but nothing is regrouped.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, type_callable

from opconform_numba.compiler.arithmetic import intrinsic_call
from opconform_numba.compiler.half import constant
from opconform_numba.compiler.lanes import (
    LanesType,
    folded,
    lanes_before,
    load_inside,
    masked,
    splat,
    vector_at,
)
from opconform_numba.compiler.memory import primitive
from opconform_numba.compiler.span import decode, encode

_I32, _I64 = ir.IntType(32), ir.IntType(64)


def register_bytes() -> int:
    return 64 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2].split(",") else 32


def _as_lanes(context: Any, builder: Any, lanes: LanesType, kind: Any, value: Any) -> Any:
    if kind == lanes:
        return value
    return splat(builder, context.cast(builder, value, kind, lanes.element), lanes.count)


def _define(instruction: str, *functions: Callable[..., Any]) -> None:
    def typer(a: Any, b: Any) -> Any:
        return a if isinstance(a, LanesType) and (a == b or isinstance(b, types.Number)) else None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        right = _as_lanes(context, builder, signature.args[0], signature.args[1], args[1])
        return getattr(builder, instruction)(args[0], right, flags=["contract"])

    for function in functions:
        type_callable(function)(lambda context: typer)
        lower_builtin(function, LanesType, types.Any)(emit)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub)
_define("fmul", operator.mul)


@primitive
def filled(typing: Any, model: Any, number: Any) -> Any:
    """Lanes like `model` that all hold the number."""
    return model(model, model.element), lambda context, builder, _, args: splat(builder, args[1], model.count)


@primitive
def lanes_at(typing: Any, span: Any, start: Any, model: Any) -> Any:
    """As many elements from `start` on as `model` has lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = builder.load(vector_at(builder, args[0], args[1], model.count), align=1)
        return decode(context, builder, span, stored)

    return model(span, types.intp, model), emit


def _whole_or_part(builder: Any, start: Any, stop: Any, count: int) -> Any:
    fits = builder.icmp_signed("<=", builder.add(start, _I64(count)), stop)
    return builder.if_else(fits, likely=True)


@primitive
def read_lanes(typing: Any, span: Any, start: Any, stop: Any, fillers: Any) -> Any:
    """`lanes_at`, with fillers for the elements from `stop` on, which are not read."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place, found = vector_at(builder, args[0], args[1], fillers.count), []
        kind = place.type.pointee
        with _whole_or_part(builder, args[1], args[2], fillers.count) as (whole, part):
            with whole:
                found.append((decode(context, builder, span, builder.load(place, align=1)), builder.block))
            with part:
                inside = lanes_before(builder, args[1], args[2], fillers.count)
                some = decode(context, builder, span, load_inside(builder, place, inside, kind(None)))
                found.append((builder.select(inside, some, args[3]), builder.block))
        result = builder.phi(args[3].type)
        for value, block in found:
            result.add_incoming(value, block)
        return result

    return fillers(span, types.intp, types.intp, fillers), emit


@primitive
def write_lanes(typing: Any, span: Any, start: Any, stop: Any, lanes: Any) -> Any:
    """`store_lanes`, which leaves the elements from `stop` on alone."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        place, stored = (
            vector_at(builder, args[0], args[1], lanes.count),
            encode(context, builder, span, args[3]),
        )
        with _whole_or_part(builder, args[1], args[2], lanes.count) as (whole, part):
            with whole:
                builder.store(stored, place, align=1)
            with part:
                inside = lanes_before(builder, args[1], args[2], lanes.count)
                intrinsic_call(builder, masked("store", place), ir.VoidType(), stored, place, _I32(1), inside)

    return types.none(span, types.intp, types.intp, lanes), emit


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@primitive
def larger(typing: Any, a: Any, b: Any) -> Any:
    """Lane by lane. It is `b` where either is NaN."""
    return a(a, a), lambda context, builder, signature, args: _larger(builder, *args)


@primitive
def largest_of(typing: Any, lanes: Any) -> Any:
    """Of lanes that hold no NaN."""
    return lanes.element(lanes), lambda context, builder, _, args: folded(builder, args[0], _larger)


@primitive
def bits_above(typing: Any, lanes: Any, limit: Any) -> Any:
    """A word whose bit `i` says whether lane `i` exceeds the limit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        above = builder.fcmp_ordered(">", args[0], splat(builder, args[1], lanes.count))
        return builder.zext(builder.bitcast(above, ir.IntType(lanes.count)), _I64)

    return types.int64(lanes, lanes.element), emit


@primitive
def running_sums(typing: Any, lanes: Any) -> Any:
    """Each lane plus all before it. In each step, the upper half of a group gets the lower half's total."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, half = args[0], 1
        while half < lanes.count:
            order = [at - at % half - 1 if at & half else lanes.count for at in range(lanes.count)]
            lower = builder.shuffle_vector(
                sums, constant(sums, -0.0), ir.VectorType(_I32, lanes.count)(order)
            )
            sums = builder.fadd(sums, lower)
            half *= 2
        return sums

    return lanes(lanes), emit


@primitive
def last_lane(typing: Any, lanes: Any) -> Any:
    last = _I32(lanes.count - 1)
    return lanes.element(lanes), lambda context, builder, _, args: builder.extract_element(args[0], last)
