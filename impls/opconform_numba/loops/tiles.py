"""Passing a result through several loops, a tile at a time, and writing a large one past the cache."""

from collections.abc import Sequence
from typing import Any

from opconform_numba.arrays import Array, Span, as_bits, as_bytes
from opconform_numba.compiler.jit import Loop, loop
from opconform_numba.compiler.memory import move, stream
from opconform_numba.compiler.system import address_of, call_frame, new_tiles
from opconform_numba.compiler.tasks import TILE, Task, Tile, joined
from opconform_numba.threads import evenly, run, share

STREAMED_FROM = 6 << 20
"""The bytes from which a result bypasses the cache. That spares reading each line before it is written."""

_STREAMED_TILE = TILE // 4
"""So short that reading the next tile overlaps with writing this one."""


@loop
def _tile_by_tile(start: int, stop: int, frames: Span, length: int) -> int:
    """Stops at the first stage that returns anything but 0."""
    tiles, first = new_tiles(), start
    while first < stop:
        last, at = min((first | (length - 1)) + 1, stop), 0
        while at < len(frames):
            if call_frame(address_of(frames, at), first, last, tiles):
                return 1
            at += frames[at]
        first = last
    return 0


def in_tiles(stages: Sequence[Task], length: int = TILE) -> Task:
    """A task that takes each tile through all the stages. Its length is a power of two."""
    return stages[0] if len(stages) == 1 else _tile_by_tile.task(joined(stages), length)


def is_streamed(out: Array) -> bool:
    return bool(out.nbytes >= STREAMED_FROM)


@loop
def _stream(start: int, stop: int, out: Span, source: Span) -> None:
    stream(out, start, source, start, stop - start)


@loop
def _copy(start: int, stop: int, out: Span, source: Span) -> None:
    move(out, start, source, start, stop - start)


def copy_into(out: Array, source: Array) -> None:
    copying = _stream if is_streamed(out) else _copy
    run(copying, evenly(out.nbytes, out.size), as_bytes(out), as_bytes(source))


def writing(writer: Loop, out: Array, *args: Any) -> Task:
    """For a `writer(start, stop, out, *args)` that sets `out[start:stop]`."""
    if not is_streamed(out):
        return writer.task(out, *args)
    bits = as_bits(out)
    return in_tiles(
        [writer.task(Tile(out.dtype, 0), *args), _stream.task(bits, Tile(bits.dtype, 0))], _STREAMED_TILE
    )


def write(writer: Loop, out: Array, *args: Any) -> None:
    """All of `out`, on as many threads as it is worth."""
    if out.size:
        edges = evenly(out.size, out.size)
        share(writing(writer, out, *args), edges)
