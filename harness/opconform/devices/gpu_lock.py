"""Processes that time kernels on one GPU take turns, so that shards of a benchmark can share it."""

import fcntl
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


class GpuLock:
    """Any number of processes may transfer and prepare at once. One that times has the GPU to itself.

    The locks end with the process that holds them.
    """

    def __init__(self) -> None:
        cards = zlib.crc32(os.environ.get("CUDA_VISIBLE_DEVICES", "").encode())
        self._stem = Path(tempfile.gettempdir()) / f"opconform-gpu-{os.getuid()}-{cards:x}"
        self._held: BinaryIO | None = None

    @contextmanager
    def shared(self) -> Iterator[None]:
        with self._open(".lock") as self._held:
            try:
                self._take(self._held, fcntl.LOCK_SH)
                yield
            finally:
                self._held = None

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Outside `shared` this does nothing."""
        if self._held is None:
            yield
            return
        self._take(self._held, fcntl.LOCK_EX)
        try:
            yield
        finally:
            self._take(self._held, fcntl.LOCK_SH)

    def _take(self, lock: BinaryIO, mode: int) -> None:
        fcntl.flock(lock, fcntl.LOCK_UN)
        # Without a queue, sharers that overlap would keep the one that waits to be alone out for ever.
        with self._open(".queue") as queue:
            fcntl.flock(queue, fcntl.LOCK_EX)
            fcntl.flock(lock, mode)

    def _open(self, suffix: str) -> BinaryIO:
        flags = os.O_CREAT | os.O_RDONLY | os.O_NOFOLLOW
        return os.fdopen(os.open(self._stem.with_suffix(suffix), flags, 0o600), "rb")
