"""Processes that benchmark on one GPU. Each `GpuLock` has locks of its own, so threads can stand for them."""

import tempfile
from threading import Thread

import pytest

from opconform.devices.gpu_lock import GpuLock


@pytest.fixture(autouse=True)
def own_locks(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def transfer(order):
    with GpuLock().shared():
        order.append("other")


def time_a_call(order):
    turns = GpuLock()
    with turns.shared(), turns.alone():
        order.append("other")


@pytest.mark.parametrize(
    ("is_timing", "other", "first"),
    [
        (False, transfer, "other"),
        (False, time_a_call, "own"),
        (True, transfer, "own"),
        (True, time_a_call, "own"),
    ],
)
def test_only_transfers_overlap(is_timing, other, first):
    turns, order = GpuLock(), []
    thread = Thread(target=other, args=[order])
    with turns.shared(), turns.alone() if is_timing else GpuLock().shared():
        thread.start()
        thread.join(60 if first == "other" else 0.2)
        order.append("own")
    thread.join()
    assert order[0] == first and len(order) == 2
