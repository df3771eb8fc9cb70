"""A clock outside the kernel's process, which bounds the time that the process claims."""

import math
import queue
import socket
import statistics
import struct
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from opconform.timing import marks

_SO_TIMESTAMPNS = 35
_TIMESPEC = struct.Struct("ll")
_END = b"."
_RECENT_CALLS = 15
_MOST_OVERHEAD_S = {True: 2e-4, False: 2e-3}
"""By whether the device is the host. No more is deducted, however slow a worker makes its empty calls."""

Mark = tuple[bytes, int]
"""What was sent, and when, in nanoseconds."""


@dataclass(frozen=True)
class Reading:
    call_s: float
    overhead_s: float
    """What the same steps take without the kernel."""

    def bound(self, claimed_s: float) -> float:
        """The claim, if it is as near to this reading as the reading is exact. Otherwise the reading."""
        seen_s = max(self.call_s - self.overhead_s, self.call_s / 10, 1e-9)
        is_credible = math.isfinite(claimed_s) and claimed_s >= max(seen_s - self.overhead_s / 2, seen_s / 2)
        return claimed_s if is_credible else seen_s


class OuterClock:
    """Times a worker's calls by the marks that it sends.

    Linux stamps each as it is sent, so no process has to wake up for it, and a busy machine adds no
    delay. Where the system gives no stamps, a thread waits for the marks and stamps them.
    """

    def __init__(self, on_host: bool) -> None:
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._most_overhead_s = _MOST_OVERHEAD_S[on_host]
        self._overheads: deque[float] = deque(maxlen=_RECENT_CALLS)
        self._heard: queue.SimpleQueue[Mark] | None = None

    @contextmanager
    def listening(self) -> Iterator[str | bytes]:
        """The address that the worker must connect to inside. No file is left behind."""
        with ExitStack() as stack:
            # Linux makes up an address that is no file.
            is_linux = sys.platform == "linux"
            self._socket.bind("" if is_linux else stack.enter_context(tempfile.TemporaryDirectory()) + "/m")
            self._own_end = marks.connect(self._socket.getsockname())
            if not self._gets_stamps():
                self._heard = queue.SimpleQueue()
                threading.Thread(target=self._stamp_by_hand, args=[self._heard], daemon=True).start()
            yield self._socket.getsockname()

    def close(self) -> None:
        if self._heard:
            self._own_end.send(b"")
        else:
            self._socket.close()
        self._own_end.close()

    def read(self) -> Reading | None:
        """The reading for the call that was just made, or None if its marks did not all come."""
        heard = [mark for mark in self._marks() if mark[0] != marks.REHEARSAL]
        if [kind for kind, _ in heard] != [marks.START, marks.STOP] * 2:
            return None
        start, stop, empty_start, empty_stop = (stamp for _, stamp in heard)
        self._overheads.append((empty_stop - empty_start) / 1e9)
        overhead_s = min(max(statistics.median_low(self._overheads), 0), self._most_overhead_s)
        return Reading((stop - start) / 1e9, overhead_s)

    def _gets_stamps(self) -> bool:
        with suppress(OSError):
            if sys.platform == "linux":
                self._socket.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
        self._own_end.send(marks.REHEARSAL)
        return bool(self._socket.recvmsg(1, socket.CMSG_SPACE(_TIMESPEC.size))[1])

    def _marks(self) -> Iterator[Mark]:
        if self._heard:
            self._own_end.send(_END)
            while (mark := self._heard.get())[0] != _END:
                yield mark
            return
        with suppress(BlockingIOError):
            while True:
                room = socket.CMSG_SPACE(_TIMESPEC.size)
                kind, stamps, _, _ = self._socket.recvmsg(1, room, socket.MSG_DONTWAIT)
                seconds, nanoseconds = _TIMESPEC.unpack(stamps[0][2])
                yield kind, seconds * 10**9 + nanoseconds

    def _stamp_by_hand(self, heard: queue.SimpleQueue[Mark]) -> None:
        with self._socket:
            while kind := self._socket.recv(1):
                heard.put((kind, time.monotonic_ns()))
