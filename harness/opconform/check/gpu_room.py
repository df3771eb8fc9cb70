"""Sharing a GPU's memory among workers, and telling a full card from a kernel that takes too much."""

import time
from collections.abc import Iterable

from opconform.backend.description import Description
from opconform.backend.observation import speaks_of_memory
from opconform.errors import GpuFull
from opconform.worker.process import Worker, WorkerLost

_MOST_JOBS = 8
"""Processes take turns on a card, so more of them add contexts and little speed."""
_CONTEXT_MIB = 1024
"""A generous figure for a CUDA context and its libraries."""
_WAITS_S = (0, 2, 8)


def default_jobs(cores: int, backends: Iterable[Description], memory_mib: int) -> int:
    """One for each core, but no more than fit on a backend's card if each takes all that it may."""
    free = [one.free_gpu_mib for one in backends if one.free_gpu_mib is not None]
    return max(min(cores, _MOST_JOBS, min(free) // (memory_mib + _CONTEXT_MIB)), 1) if free else cores


def restart_with_room(worker: Worker, needed_mib: int) -> None:
    """Give the worker a new process once the card has this much memory free, or raise `GpuFull`.

    If a kernel then runs out of memory, the cause is its own.
    """
    free_mib = 0
    for seconds in _WAITS_S:
        worker.stop()
        time.sleep(seconds)
        try:
            loaded = worker.revive()
        except WorkerLost as lost:
            if not speaks_of_memory(str(lost)):
                raise
        else:
            assert loaded is not None
            if (free_mib := loaded.free_gpu_mib or 0) >= needed_mib:
                return
    raise GpuFull(
        f"the GPU ran out of memory: {free_mib:,} MiB are free, and a kernel may take {needed_mib:,} MiB. "
        "Lower --jobs or --memory-limit, or end other programs on the card"
    )
