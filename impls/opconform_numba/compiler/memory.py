"""Primitives on spans. Offsets and counts are in elements."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from opconform_numba.compiler.span import SpanType, address, load, widened

TILE = 2048
"""The length of a `scratch` span."""

_CACHE_LINE = 64
_BYTE, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


def primitive(definition: Callable[..., Any]) -> Callable[..., Any]:
    """A function for loops. Its definition maps argument types to a signature and an emitter of IR."""
    return cast("Callable[..., Any]", intrinsic(definition))


def _bytes(builder: Any, kind: SpanType, count: Any) -> Any:
    return builder.mul(count, _I64(kind.stored.bitwidth // 8))


@primitive
def elements_at(typing: Any, operands: Any, index: Any) -> Any:
    """Element `index` of each span in a tuple. A number stands for itself at every index."""
    result = types.Tuple([one.computed if isinstance(one, SpanType) else widened(one) for one in operands])

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = [
            load(context, builder, kind, value, args[1])
            if isinstance(kind, SpanType)
            else context.cast(builder, value, kind, widened(kind))
            for kind, value in zip(operands, cgutils.unpack_tuple(builder, args[0]), strict=True)
        ]
        return context.make_tuple(builder, result, values)

    return result(operands, types.intp), emit


@primitive
def zero_of(typing: Any, span: Any) -> Any:
    """Zero in the span's compute type. A literal would promote float32 to float64."""
    return span.computed(span), lambda context, *_: context.get_constant(span.computed, 0)


@primitive
def move(typing: Any, target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    """`target[to:to + count] = source[start:start + count]`, which may overlap."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        ends = address(builder, args[0], args[1]), address(builder, args[2], args[3])
        cgutils.raw_memmove(builder, *ends, _bytes(builder, target, args[4]), 1)

    return types.none(target, types.intp, target, types.intp, types.intp), emit


@primitive
def clear(typing: Any, span: Any, start: Any, count: Any) -> Any:
    """`span[start:start + count] = 0`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.memset(builder, address(builder, args[0], args[1]), _bytes(builder, span, args[2]), 0)

    return types.none(span, types.intp, types.intp), emit


@primitive
def prefetch(typing: Any, span: Any, start: Any, count: Any) -> Any:
    """Ask for `span[start:start + count]`, or for the head of a long run. Any address is harmless."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        first = builder.bitcast(address(builder, args[0], args[1]), _BYTE.as_pointer())
        hint_type = ir.FunctionType(ir.VoidType(), [first.type, _I32, _I32, _I32])
        hint = cgutils.get_or_insert_function(builder.module, hint_type, "llvm.prefetch.p0")
        size, head = _bytes(builder, span, args[2]), _I64(8 * _CACHE_LINE)
        size = builder.select(builder.icmp_signed("<", size, head), size, head)
        with cgutils.for_range_slice(builder, _I64(0), size, _I64(_CACHE_LINE)) as (offset, _):
            builder.call(hint, [builder.gep(first, [offset]), _I32(0), _I32(3), _I32(1)])

    return types.none(span, types.intp, types.intp), emit


@primitive
def scratch(typing: Any, like: Any) -> Any:
    """`TILE` zeros on the stack, in the compute type of `like` if that is a float, else in its own type."""
    kind = SpanType(like.computed.name) if isinstance(like.computed, types.Float) else like

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = cgutils.alloca_once(builder, context.get_data_type(kind.stored), size=TILE)
        cgutils.memset(builder, data, _bytes(builder, kind, _I64(TILE)), 0)
        return cgutils.make_anonymous_struct(builder, [data, _I64(TILE)])

    return kind(like), emit
