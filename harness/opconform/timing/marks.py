"""The marks that a worker sends around a timed call, so that a clock outside its process can time it too."""

import socket

START, STOP = b"(", b")"
"""A timed call lies between one pair. A second pair holds the same steps without the kernel."""
REHEARSAL = b"-"
"""It means nothing, and only brings the code that sends a mark into the cache."""


def connect(address: str | bytes) -> socket.socket:
    sender = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    sender.connect(address)
    return sender
