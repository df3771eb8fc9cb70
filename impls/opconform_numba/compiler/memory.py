"""Primitives on spans. Offsets and counts are in elements."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from opconform_numba.compiler.span import SpanType, address, load, widened
from opconform_numba.compiler.tasks import TILE

LARGE_SCRATCH = 3 * TILE

_CACHE_LINE = 64
_BYTE, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_LINE = ir.VectorType(_I64, _CACHE_LINE // 8)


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


def store_past_cache(builder: Any, lines: Any, place: Any) -> None:
    store = builder.store(lines, place, align=_CACHE_LINE)
    store.set_metadata("nontemporal", builder.module.add_metadata([_I32(1)]))


@primitive
def stream_line(typing: Any, target: Any, to: Any, source: Any, start: Any) -> Any:
    """`stream` of the one cache line that begins at `target[to]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        written, read = (
            builder.bitcast(address(builder, *args[at : at + 2]), _LINE.as_pointer()) for at in (0, 2)
        )
        store_past_cache(builder, builder.load(read, align=1), written)

    return types.none(target, types.intp, target, types.intp), emit


@primitive
def stream(typing: Any, target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    """`move` without overlap, whose whole lines bypass the cache. Other threads see them after an atomic."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        ends = [builder.bitcast(address(builder, *args[at : at + 2]), _BYTE.as_pointer()) for at in (0, 2)]
        size, line = _bytes(builder, target, args[4]), _I64(_CACHE_LINE)
        gap = builder.urem(builder.neg(builder.ptrtoint(ends[0], _I64)), line)
        head = builder.select(builder.icmp_signed("<", gap, size), gap, size)
        tail = builder.sub(size, builder.urem(builder.sub(size, head), line))
        with cgutils.for_range_slice(builder, head, tail, line) as (offset, _):
            written, read = (builder.bitcast(builder.gep(end, [offset]), _LINE.as_pointer()) for end in ends)
            store_past_cache(builder, builder.load(read, align=1), written)
        for first, length in ((_I64(0), head), (tail, builder.sub(size, tail))):
            with builder.if_then(builder.icmp_signed(">", length, _I64(0))):
                cgutils.raw_memmove(builder, *[builder.gep(end, [first]) for end in ends], length, 1)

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
        # A run that does not start a line ends in one more.
        with builder.if_then(builder.icmp_signed(">", args[2], _I64(1))):
            last = builder.gep(first, [builder.sub(size, _I64(1))])
            builder.call(hint, [last, _I32(0), _I32(3), _I32(1)])

    return types.none(span, types.intp, types.intp), emit


def _on_stack(kind: SpanType, like: Any, count: int = TILE) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = cgutils.alloca_once(builder, context.get_data_type(kind.stored), size=count)
        data.align = _CACHE_LINE
        return cgutils.make_anonymous_struct(builder, [data, _I64(count)])

    return kind(like), emit


@primitive
def scratch(typing: Any, like: Any) -> Any:
    """`TILE` elements on the stack, of the type of a span."""
    return _on_stack(like, like)


@primitive
def scratch_sums(typing: Any, like: Any) -> Any:
    """A `scratch` that does not round to 16 bits."""
    return _on_stack(SpanType(like.computed.name) if isinstance(like.computed, types.Float) else like, like)


@primitive
def large_scratch(typing: Any, like: Any) -> Any:
    """`LARGE_SCRATCH` elements on the stack, in the compute type of a span of floats."""
    return _on_stack(SpanType(like.computed.name), like, LARGE_SCRATCH)
