"""The timer, against a mock of CuPy that keeps a made-up clock for two streams. No GPU is involved."""

import sys
from unittest.mock import MagicMock

import pytest

from opconform_cupy import CupyDevice

FLUSH_US, WAIT_US = 150, 8


class Streams:
    """Work starts when the host sends it, or when its own stream is free. No stream waits for another."""

    def __init__(self):
        self.host_us = 0
        self.free_at = {"default": 0, "side": 0}
        self.flushes = 0

    def launch(self, stream, microseconds):
        self.free_at[stream] = max(self.free_at[stream], self.host_us) + microseconds

    def flush(self, *_):
        self.flushes += 1
        self.launch("default", FLUSH_US)

    def synchronize(self):
        self.host_us = max(self.host_us, *self.free_at.values()) + WAIT_US

    def event(self):
        event = MagicMock()
        event.record = lambda: setattr(event, "at_us", max(self.free_at["default"], self.host_us))
        return event


@pytest.fixture
def streams(monkeypatch):
    streams, cupy = Streams(), MagicMock()
    cupy.cuda.Event = streams.event
    cupy.cuda.get_elapsed_time = lambda start, end: (end.at_us - start.at_us) / 1000
    cupy.cuda.runtime.deviceSynchronize = streams.synchronize
    cupy.empty().data.memset_async = streams.flush
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    return streams


@pytest.mark.parametrize("microseconds", [3, 40, FLUSH_US - 10, 2000])
@pytest.mark.parametrize("stream", ["default", "side"])
def test_work_counts_in_full_on_any_stream_and_the_flush_does_not(streams, stream, microseconds):
    seconds = CupyDevice().time(lambda: streams.launch(stream, microseconds))
    assert (seconds, streams.flushes) == (pytest.approx(microseconds * 1e-6), 1)


def test_work_from_before_the_call_does_not_count(streams):
    device = CupyDevice()
    device.time(lambda: None)
    streams.launch("side", 5000)
    assert device.time(lambda: streams.launch("default", 20)) == pytest.approx(20e-6)
