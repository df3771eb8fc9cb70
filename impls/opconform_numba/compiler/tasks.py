"""A compiled loop with its arguments, packed so that machine code can call it without the interpreter.

A frame is a row of 64-bit words: its length, the addresses of an entry and of the loop, and the arguments.
The entry unpacks them. It depends only on their layout, so it replaces numba's wrapper, which is compiled
with each function and needs the GIL.
"""

import ctypes
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.compiler_lock import global_compiler_lock

from opconform_numba.compiler.span import SpanType

TILE = 4096
"""The number of elements in a tile."""

TILES = 4
"""How many a thread has, each with room for the widest type."""

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_POINTER = _I8.as_pointer()
_HEADER_WORDS = 3

ENTRY_TYPE = ir.FunctionType(_I64, [_I64.as_pointer(), _I64, _I64, _I64])
"""From a frame, `start`, `stop` and the address of the tiles to the loop's result."""

_Entry = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_char_p, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)

# Each field's `struct` format, and its type as a parameter. A span's data takes two words: see `_data`.
_DATA, _INTEGER = "qq", "q"
_PARAMETERS = {_DATA: _POINTER, _INTEGER: _I64, "?7x": _I8, "f4x": ir.FloatType(), "d": ir.DoubleType()}
_NUMBERS = {bool: (types.boolean, "?7x"), np.float32: (types.float32, "f4x")}


class Tile(NamedTuple):
    """Stands for a span in the running thread's own memory, of which only the range exists."""

    dtype: Any
    number: int


@dataclass(frozen=True, slots=True)
class Task:
    """A loop that lacks only its range. As an argument of another loop it is a span of its frame's words."""

    frame: bytes
    entry: Any
    arrays: list[Any]
    """The frame points into these."""

    def __call__(self, start: int, stop: int) -> int:
        result: int = self.entry(self.frame, start, stop, 0)
        return result


def joined(tasks: Sequence[Task]) -> Task:
    """The frames one after another, for a loop that runs them all."""
    return Task(b"".join([task.frame for task in tasks]), None, list(tasks))


def pack(args: tuple[Any, ...], fields: list[Any], arrays: list[Any]) -> tuple[Any, ...]:
    """Lists the fields of the arguments and the arrays among them, and returns their kinds."""
    kinds: list[Any] = []
    for arg in args:
        kind = type(arg)
        if kind is Task:
            arrays.append(arg)
            arg = np.frombuffer(arg.frame, np.int64)
        if isinstance(arg, np.ndarray):
            arrays.append(flat := arg.ravel())
            fields += id(flat), 0, flat.size
            kinds.append(_span_of(flat.dtype))
        elif kind is Tile:
            fields += arg.number * TILE * 8, arg.dtype.itemsize, TILE
            kinds.append(_span_of(arg.dtype))
        elif kind is tuple:
            kinds.append(pack(arg, fields, arrays))
        else:
            fields.append(arg)
            kinds.append(kind)
    return tuple(kinds)


@cache
def _span_of(dtype: Any) -> str:
    return str(dtype.name)


def _number(kind: type) -> tuple[Any, str]:
    if issubclass(kind, int | np.integer) and kind is not bool:
        return types.int64, _INTEGER
    return (types.float64, "d") if issubclass(kind, float) else _NUMBERS[kind]


def numba_type(kind: Any) -> Any:
    if type(kind) is tuple:
        return types.Tuple([numba_type(one) for one in kind])
    return SpanType(kind) if isinstance(kind, str) else _number(kind)[0]


def _layout(kinds: tuple[Any, ...]) -> Iterator[str]:
    for kind in kinds:
        if type(kind) is tuple:
            yield from _layout(kind)
        else:
            yield from (_DATA, _INTEGER) if isinstance(kind, str) else _number(kind)[1:]


class Compiled:
    """One specialization of a loop."""

    def __init__(self, address: int, kinds: tuple[Any, ...]) -> None:
        layout = tuple(_layout(kinds))
        entry = _entry_for(layout)
        self._frame = struct.Struct(f"={_HEADER_WORDS}q{''.join(layout)}")
        self._header, self._entry = (self._frame.size // 8, entry, address), _Entry(entry)

    def task(self, fields: list[Any], arrays: list[Any]) -> Task:
        return Task(self._frame.pack(*self._header, *fields), self._entry, arrays)


def _data(builder: Any, frame: Any, place: Any, itemsize: Any, start: Any, tiles: Any) -> Any:
    """An array is its object, read as `PyArray_DATA` does. A tile is an offset and an item size."""
    is_tile = builder.icmp_signed("!=", itemsize, _I64(0))
    field = builder.inttoptr(builder.add(place, _I64(object.__basicsize__)), frame.type)
    of_array = builder.load(builder.select(is_tile, frame, field), align=1)
    of_tile = builder.sub(builder.add(tiles, place), builder.mul(start, itemsize))
    return builder.inttoptr(builder.select(is_tile, of_tile, of_array), _POINTER)


def _emit_entry(entry: Any, layout: tuple[str, ...]) -> None:
    builder, (frame, start, stop, tiles) = ir.IRBuilder(entry.append_basic_block()), entry.args
    words = (builder.gep(frame, [_I64(at)]) for at in range(_HEADER_WORDS - 1, 1 << 16))

    def read(kind: Any) -> Any:
        return builder.load(builder.bitcast(next(words), kind.as_pointer()), align=1)

    # numba's convention: a place for the result and one for an exception, which no loop raises, come first.
    result, address = builder.alloca(_I64), read(_I64)
    builder.store(_I64(0), result)
    args = [result, builder.alloca(_I64), start, stop]
    for field in layout:
        if field == _DATA:
            args.append(_data(builder, frame, read(_I64), read(_I64), start, tiles))
        else:
            args.append(read(_PARAMETERS[field]))
    loop_type = ir.FunctionType(_I32, [arg.type for arg in args])
    builder.call(builder.inttoptr(address, loop_type.as_pointer()), args)
    builder.ret(builder.load(result))


@cache
def _engine() -> Any:
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(opt=1, jit=True)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)


@cache
def _entry_for(layout: tuple[str, ...]) -> int:
    module = ir.Module()
    entry = ir.Function(module, ENTRY_TYPE, "_".join(["entry", *layout]))
    _emit_entry(entry, layout)
    with global_compiler_lock:
        _engine().add_module(llvm.parse_assembly(str(module)))
        _engine().finalize_object()
        return int(_engine().get_function_address(entry.name))
