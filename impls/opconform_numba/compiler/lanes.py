"""Explicit vectors, for what LLVM does not find itself: sums kept in registers, and bit masks."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from opconform_numba.compiler.memory import primitive
from opconform_numba.compiler.span import address, decode, encode

WORD = 64
"""The number of elements that `nonzero_bits` tests."""

_I32 = ir.IntType(32)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, count: int) -> None:
        self.element, self.count = element, count
        super().__init__(f"lanes_{count}_{element}")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.element).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


register_model(LanesType)(_LanesModel)


def _vector_at(builder: Any, span: Any, start: Any, count: int) -> Any:
    first = address(builder, span, start)
    return builder.bitcast(first, ir.VectorType(first.type.pointee, count).as_pointer())


def _splat(builder: Any, number: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(number.type, count)(None), number, _I32(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_I32, count)(None))


@primitive
def zero_lanes(typing: Any, span: Any, count: Any) -> Any:
    """A constant number of zeros, in the compute type of a span of floats."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    lanes = LanesType(span.computed, count.literal_value)
    return lanes(span, count), lambda context, *_: context.get_value_type(lanes)(None)


@primitive
def add_scaled(typing: Any, lanes: Any, weight: Any, span: Any, start: Any) -> Any:
    """`lanes + weight * span[start:start + len(lanes)]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = builder.load(_vector_at(builder, args[2], args[3], lanes.count), align=1)
        weights = _splat(builder, args[1], lanes.count)
        products = builder.fmul(weights, decode(context, builder, span, stored), flags=["contract"])
        return builder.fadd(args[0], products, flags=["contract"])

    return lanes(lanes, lanes.element, span, types.intp), emit


@primitive
def store_lanes(typing: Any, span: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        stored = encode(context, builder, span, args[2])
        builder.store(stored, _vector_at(builder, args[0], args[1], lanes.count), align=1)

    return types.none(span, types.intp, lanes), emit


@primitive
def nonzero_bits(typing: Any, span: Any, start: Any, mask: Any) -> Any:
    """A word whose bit `i` says whether `span[start + i] & mask` is nonzero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = builder.load(_vector_at(builder, args[0], args[1], WORD), align=1)
        masked = builder.and_(stored, _splat(builder, args[2], WORD))
        return builder.bitcast(builder.icmp_unsigned("!=", masked, masked.type(None)), ir.IntType(WORD))

    return types.int64(span, types.intp, span.stored), emit
