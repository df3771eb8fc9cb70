"""Primitives for sharing work between threads: atomic words, calls of frames, and the C library."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from opconform_numba.compiler.memory import primitive
from opconform_numba.compiler.span import SpanType, address
from opconform_numba.compiler.tasks import ENTRY_TYPE, TILE, TILES

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_WORDS = SpanType("int64")


@primitive
def atomic_get(typing: Any, words: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(address(builder, *args), "seq_cst", 8)

    return types.int64(_WORDS, types.intp), emit


def _atomic(operation: str) -> Any:
    @primitive
    def update(typing: Any, words: Any, at: Any, value: Any) -> Any:
        """Returns the old value."""

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.atomic_rmw(operation, address(builder, *args[:2]), args[2], "seq_cst")

        return types.int64(_WORDS, types.intp, types.int64), emit

    return update


atomic_set, atomic_add = _atomic("xchg"), _atomic("add")


@primitive
def address_of(typing: Any, span: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ptrtoint(address(builder, *args), _I64)

    return types.int64(span, types.intp), emit


@primitive
def words_at(typing: Any, place: Any) -> Any:
    """The int64 span at an address. Its length is unknown, and reads as 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.make_anonymous_struct(builder, [builder.inttoptr(args[0], _I64.as_pointer()), _I64(0)])

    return _WORDS(types.int64), emit


@primitive
def new_tiles(typing: Any) -> Any:
    """The address of room on the stack for the `Tile` arguments of frames."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        room = cgutils.alloca_once(builder, _I64, size=TILES * TILE)
        room.align = 64
        return builder.ptrtoint(room, _I64)

    return types.int64(), emit


@primitive
def call_frame(typing: Any, frame: Any, start: Any, stop: Any, tiles: Any) -> Any:
    """Run the task whose frame is at an address."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = builder.inttoptr(args[0], _I64.as_pointer())
        entry = builder.inttoptr(
            builder.load(builder.gep(words, [_I64(1)]), align=1), ENTRY_TYPE.as_pointer()
        )
        return builder.call(entry, [words, *args[1:]])

    return types.int64(types.int64, types.int64, types.int64, types.int64), emit


@primitive
def call_c(typing: Any, name: Any, addresses: Any) -> Any:
    """Call a function of the C library that takes pointers, and drop the int that it returns."""
    if not isinstance(name, types.StringLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        words = cgutils.unpack_tuple(builder, args[1], len(addresses))
        pointers = [builder.inttoptr(word, cgutils.voidptr_t) for word in words]
        kind = ir.FunctionType(_I32, [pointer.type for pointer in pointers])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name.literal_value), pointers)

    return types.none(name, addresses), emit
