"""The facts about this machine that a run records."""

import hashlib
import os
import platform
import re
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from opconform.results.model import Machine


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def this_machine() -> Machine:
    versions = {"python": platform.python_version()}
    for package in ("opconform", "numpy", "scipy", "numba", "hypothesis"):
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    host = hashlib.sha256(platform.node().encode()).hexdigest()[:8]
    system = f"{platform.system()} {platform.machine()}"
    return Machine(host=host, cpu=_cpu(), cores=usable_cores(), system=system, versions=versions)


def _cpu() -> str:
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return found[1]
    return platform.processor() or platform.machine()
