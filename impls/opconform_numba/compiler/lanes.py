"""Explicit vectors, for what LLVM does not find itself: sums kept in registers, and bit masks."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from opconform_numba.compiler.arithmetic import intrinsic_call
from opconform_numba.compiler.memory import primitive, store_past_cache
from opconform_numba.compiler.span import address, decode, encode, load

WORD = 64
"""The number of elements that `nonzero_bits` tests."""

_I32, _I64 = ir.IntType(32), ir.IntType(64)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, count: int) -> None:
        self.element, self.count = element, count
        super().__init__(f"lanes_{count}_{element}")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.element).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


register_model(LanesType)(_LanesModel)


def vector_at(builder: Any, span: Any, start: Any, count: int) -> Any:
    first = address(builder, span, start)
    return builder.bitcast(first, ir.VectorType(first.type.pointee, count).as_pointer())


def splat(builder: Any, number: Any, count: int) -> Any:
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
        stored = builder.load(vector_at(builder, args[2], args[3], lanes.count), align=1)
        weights = splat(builder, args[1], lanes.count)
        products = builder.fmul(weights, decode(context, builder, span, stored), flags=["contract"])
        return builder.fadd(args[0], products, flags=["contract"])

    return lanes(lanes, lanes.element, span, types.intp), emit


@primitive
def store_lanes(typing: Any, span: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        stored = encode(context, builder, span, args[2])
        builder.store(stored, vector_at(builder, args[0], args[1], lanes.count), align=1)

    return types.none(span, types.intp, lanes), emit


@primitive
def stream_lanes(typing: Any, span: Any, start: Any, lanes: Any) -> Any:
    """`store_lanes` past the cache, for whole cache lines. See `stream`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        stored = encode(context, builder, span, args[2])
        store_past_cache(builder, stored, vector_at(builder, args[0], args[1], lanes.count))

    return types.none(span, types.intp, lanes), emit


@primitive
def nonzero_bits(typing: Any, span: Any, start: Any, mask: Any) -> Any:
    """A word whose bit `i` says whether `span[start + i] & mask` is nonzero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = builder.load(vector_at(builder, args[0], args[1], WORD), align=1)
        masked = builder.and_(stored, splat(builder, args[2], WORD))
        return builder.bitcast(builder.icmp_unsigned("!=", masked, masked.type(None)), ir.IntType(WORD))

    return types.int64(span, types.intp, span.stored), emit


def lanes_before(builder: Any, start: Any, stop: Any, count: int) -> Any:
    """For each of the places from `start` on, whether it comes before `stop`."""
    left = builder.sub(stop, start)
    left = builder.trunc(builder.select(builder.icmp_signed("<", left, _I64(count)), left, _I64(count)), _I32)
    return builder.icmp_signed("<", ir.VectorType(_I32, count)([*range(count)]), splat(builder, left, count))


@primitive
def add_gathered(
    typing: Any, lanes: Any, weights: Any, span: Any, indices: Any, start: Any, stop: Any
) -> Any:
    """Adds `weights[at] * span[indices[at]]` to one lane each. From `stop` on they are read but left out."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = builder.load(vector_at(builder, args[1], args[4], lanes.count), align=1)
        picked = stored.type(None)
        # Single loads are as fast as a gather instruction, and much faster on some processors.
        for lane in range(lanes.count):
            index = load(context, builder, indices, args[3], builder.add(args[4], _I64(lane)))
            element = builder.load(address(builder, args[2], index), align=1)
            picked = builder.insert_element(picked, element, _I32(lane))
        products = builder.fmul(*[decode(context, builder, span, factor) for factor in (stored, picked)])
        inside = lanes_before(builder, args[4], args[5], lanes.count)
        return builder.fadd(args[0], builder.select(inside, products, products.type(None)))

    return lanes(lanes, span, span, indices, types.intp, types.intp), emit


def folded(builder: Any, vector: Any, combine: Callable[..., Any]) -> Any:
    """One number, from `combine(builder, lower_half, upper_half)` again and again."""
    while half := vector.type.count // 2:
        orders = (ir.VectorType(_I32, half)([*range(first, first + half)]) for first in (0, half))
        vector = combine(builder, *[builder.shuffle_vector(vector, vector, order) for order in orders])
    return builder.extract_element(vector, _I32(0))


@primitive
def sum_of(typing: Any, lanes: Any) -> Any:
    return lanes.element(lanes), lambda context, builder, _, args: folded(builder, args[0], ir.IRBuilder.fadd)


def masked(action: str, place: Any) -> str:
    """The name of LLVM's masked `load` or `store` for a pointer to a vector."""
    kind = place.type.pointee
    return f"masked.{action}.v{kind.count}{kind.element.intrinsic_name}.p0"


def load_inside(builder: Any, place: Any, inside: Any, fillers: Any) -> Any:
    return intrinsic_call(builder, masked("load", place), fillers.type, place, _I32(1), inside, fillers)
