"""The conditions that a worker runs under: its allocator, its threads and its cores."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from opconform.tensors.memory import POISON

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
)
# onnxruntime reports each session to its maker unless it is told not to, and a check opens thousands.
_DEFAULTS = {"ORT_DISABLE_TELEMETRY": "1"}


@dataclass(frozen=True)
class Conditions:
    malloc: Mapping[str, int] = field(default_factory=dict)
    """Tunables of glibc's allocator."""
    threads: int | None = None

    def environment(self) -> dict[str, str]:
        tunables = [
            os.environ.get("GLIBC_TUNABLES"),
            *(f"glibc.malloc.{k}={v}" for k, v in self.malloc.items()),
        ]
        variables = dict.fromkeys(_THREAD_VARIABLES if self.threads else (), str(self.threads))
        return _DEFAULTS | os.environ | variables | {"GLIBC_TUNABLES": ":".join(filter(None, tunables))}

    def confine(self, process: int) -> None:
        """To as many cores as threads, which also binds a library that reads none of the variables."""
        if self.threads and hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(process, sorted(os.sched_getaffinity(0))[: self.threads])


CHECKING = Conditions(
    {
        # What malloc returns is filled with the poison byte. Its per-thread cache would skip that.
        "perturb": POISON ^ 0xFF,
        "tcache_count": 0,
        # Without these, each large case pays for fresh pages several times over.
        "mmap_threshold": 32 << 20,
        "trim_threshold": 256 << 20,
    }
)


def for_timing(threads: int) -> Conditions:
    """Freed memory is kept, on huge pages. So no backend gains from a pool or an madvise of its own."""
    return Conditions({"mmap_max": 0, "trim_threshold": 1 << 40, "arena_max": 1, "hugetlb": 1}, threads)
