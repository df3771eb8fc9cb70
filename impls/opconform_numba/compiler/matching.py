"""Primitives that go through two sorted rows of indices side by side, `GROUP` of each at a time."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from opconform_numba.compiler.half import constant
from opconform_numba.compiler.lanes import lanes_before, load_inside, vector_at
from opconform_numba.compiler.memory import primitive

GROUP = 8

_TAG_BITS = 4
MERGED_BELOW = (1 << 31 - _TAG_BITS) - 1
"""`merge_groups` takes indices below this, since its 32-bit keys hold an index, a side and a lane."""

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_WORDS, _LANES = ir.VectorType(_I32, GROUP), [*range(GROUP)]


def _shuffled(builder: Any, vector: Any, order: list[int], other: Any = None) -> Any:
    return builder.shuffle_vector(vector, other or vector, _WORDS(order))


def _bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(GROUP)), _I64)


def _load_group(builder: Any, filler: int, span: Any, start: Any, stop: Any) -> Any:
    """`GROUP` stored integers, with `filler` for those from `stop` on, which are not read."""
    place = vector_at(builder, span, start, GROUP)
    inside = lanes_before(builder, start, stop, GROUP)
    return load_inside(builder, place, inside, place.type.pointee([filler] * GROUP))


@primitive
def count_common(typing: Any, x: Any, i: Any, x_stop: Any, y: Any, j: Any, y_stop: Any) -> Any:
    """How many of the first `GROUP` indices in `x[i:x_stop]` are among the first `GROUP` in `y[j:y_stop]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b = _load_group(builder, -1, *args[:3]), _load_group(builder, -2, *args[3:])
        found = builder.icmp_signed("==", a, b)
        for turn in range(1, GROUP):
            turned = _shuffled(builder, b, [lane ^ turn for lane in _LANES])
            found = builder.or_(found, builder.icmp_signed("==", a, turned))
        return builder.ctpop(_bits(builder, found))

    return types.int64(x, types.intp, types.intp, x, types.intp, types.intp), emit


def _resized(builder: Any, vector: Any, element: Any) -> Any:
    resize = builder.trunc if element.width < vector.type.element.width else builder.zext
    return resize(vector, ir.VectorType(element, GROUP))


def _picked(builder: Any, vector: Any, lanes: Any) -> Any:
    """`vector[lanes % GROUP]`. For 32-bit elements that is one instruction, so wider ones go in halves."""
    if vector.type.element == _I64:
        words = builder.bitcast(vector, ir.VectorType(_I32, 2 * GROUP))
        low, high = (
            _picked(builder, _shuffled(builder, words, [*range(at, 2 * GROUP, 2)]), lanes) for at in (0, 1)
        )
        in_turn = words.type([lane + half for lane in _LANES for half in (0, GROUP)])
        return builder.bitcast(builder.shuffle_vector(low, high, in_turn), vector.type)
    picked, lanes = vector.type(None), builder.and_(lanes, constant(lanes, GROUP - 1))
    for lane in map(_I32, _LANES):
        element = builder.extract_element(vector, builder.extract_element(lanes, lane))
        picked = builder.insert_element(picked, element, lane)
    return picked


def _sorted(builder: Any, keys: Any) -> Any:
    """Of keys that first rise and then fall, by the last stages of a bitonic network."""
    for distance in (4, 2, 1):
        other = _shuffled(builder, keys, [lane ^ distance for lane in _LANES])
        low, high = (builder.select(builder.icmp_signed(way, keys, other), keys, other) for way in "<>")
        keys = _shuffled(builder, low, [lane + GROUP * bool(lane & distance) for lane in _LANES], high)
    return keys


def _lanes_where(context: Any, builder: Any, bits: Any) -> Any:
    """The lanes whose bits are set, followed by the others."""
    orders = [sorted(_LANES, key=lambda lane: ~mask >> lane & 1) for mask in range(1 << GROUP)]
    table = context.insert_const_bytes(builder.module, np.array(orders, np.int8).tobytes())
    rows = builder.bitcast(table, ir.VectorType(_I8, GROUP).as_pointer())
    return builder.zext(builder.load(builder.gep(rows, [bits]), align=1), _WORDS)


def _next_of(builder: Any, side: Any) -> tuple[Any, Any]:
    """The next values and indices. Past the row's end, the index is `MERGED_BELOW`."""
    values, indices, start, stop = cgutils.unpack_tuple(builder, side, 4)
    values, indices = (builder.load(vector_at(builder, x, start, GROUP), align=1) for x in (values, indices))
    inside, past = lanes_before(builder, start, stop, GROUP), _WORDS([MERGED_BELOW] * GROUP)
    wide = _resized(builder, values, _I32) if values.type.element.width < _I32.width else values
    return wide, builder.select(inside, _resized(builder, indices, _I32), past)


@primitive
def merge_groups(typing: Any, out: Any, at: Any, lhs: Any, rhs: Any, is_union: Any) -> Any:
    """Merge the `GROUP` least indices of two rows. Returns how far `at` and the two starts advance.

    Each side is `(bits, indices, start, stop)`, and `out` is `(left bits, right bits, indices)`. The bits
    are 0 where a side lacks the index. A whole group is read from each start, and written from `at` on.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x, a = _next_of(builder, args[2])
        # Lane by lane, the lesser of one group and the other's reverse are the least of both.
        y, b = (_shuffled(builder, one, _LANES[::-1]) for one in _next_of(builder, args[3]))
        taken = builder.icmp_signed("<=", a, b), builder.icmp_signed("<=", b, a)
        tags = builder.select(taken[0], _WORDS(_LANES), _WORDS([GROUP + lane for lane in _LANES]))
        least, shift = builder.select(taken[0], a, b), constant(a, _TAG_BITS)
        keys = _sorted(builder, builder.or_(builder.shl(least, shift), tags))
        indices = builder.lshr(keys, shift)

        # An index that both rows have is in one lane, or in two neighbouring ones with the left row's first.
        following = _shuffled(builder, keys, [*_LANES[1:], GROUP], constant(a, -1))
        has_twin = builder.icmp_signed("==", indices, builder.lshr(following, shift))
        inside = _bits(builder, builder.icmp_signed("!=", indices, constant(a, MERGED_BELOW)))
        is_both = _picked(builder, builder.sext(builder.and_(*taken), _WORDS), keys)
        common = builder.or_(has_twin, builder.icmp_signed("<", is_both, constant(a, 0)))
        firsts = builder.not_(builder.shl(_bits(builder, has_twin), _I64(1)))
        kept = builder.and_(inside, builder.select(args[4], firsts, _bits(builder, common)))

        order = _lanes_where(context, builder, kept)
        origins = [_picked(builder, one, order) for one in (keys, builder.select(has_twin, following, keys))]
        merged = [
            _picked(builder, builder.select(mask, values, values.type(None)), lanes)
            for mask, values, lanes in zip(taken, (x, y), origins, strict=True)
        ]
        merged.append(builder.lshr(origins[0], shift))
        for span, lanes in zip(cgutils.unpack_tuple(builder, args[0], 3), merged, strict=True):
            place = vector_at(builder, span, args[1], GROUP)
            builder.store(_resized(builder, lanes, place.type.pointee.element), place, align=1)
        counts = [builder.ctpop(bits) for bits in (kept, *(_bits(builder, mask) for mask in taken))]
        return context.make_tuple(builder, signature.return_type, counts)

    return types.UniTuple(types.int64, 3)(out, types.intp, lhs, rhs, types.boolean), emit
