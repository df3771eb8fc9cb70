"""The pipe to a worker. Arrays cross as raw bytes, so NumPy's version does not matter."""

import io
import pickle
import socket
import struct
from typing import Any

import numpy as np

from opconform.tensors.dtypes import dtype_name, dtype_named

COMPILING = "compiling"
"""Sent now and then by a worker that is busy in a compiler, so that it is not taken to hang."""

_HEADER = struct.Struct("<QQ")
_INLINE_BYTES = 1 << 14


def _array(dtype: str, shape: tuple[int, ...], content: Any) -> np.ndarray[Any, Any]:
    return np.frombuffer(content, np.uint8).view(dtype_named(dtype)).reshape(shape)


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return type(value.item()), (value.item(),)
        if not isinstance(value, np.ndarray):
            return NotImplemented
        raw = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
        content = bytearray(raw.data) if raw.size < _INLINE_BYTES else pickle.PickleBuffer(raw.data)
        return _array, (dtype_name(value.dtype), value.shape, content)


def send(connection: socket.socket, message: Any) -> None:
    stream = io.BytesIO()
    buffers: list[pickle.PickleBuffer] = []
    _Pickler(stream, protocol=5, buffer_callback=buffers.append).dump(message)
    sizes = struct.pack(f"<{len(buffers)}Q", *(buffer.raw().nbytes for buffer in buffers))
    connection.sendall(_HEADER.pack(stream.tell(), len(buffers)) + sizes + stream.getvalue())
    for buffer in buffers:
        connection.sendall(buffer.raw())


def receive(connection: socket.socket) -> Any:
    """Raises EOFError if the other side has gone."""
    length, count = _HEADER.unpack(_read(connection, _HEADER.size))
    body = _read(connection, 8 * count + length)
    buffers = [_read(connection, size) for size in struct.unpack_from(f"<{count}Q", body)]
    return pickle.loads(body[8 * count :], buffers=buffers)


def _read(connection: socket.socket, size: int) -> memoryview:
    content = np.empty(size, np.uint8).data
    filled = 0
    while filled < size:
        count = connection.recv_into(content[filled:])
        if count == 0:
            raise EOFError
        filled += count
    return content
