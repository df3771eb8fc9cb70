"""The disk cache of compiled code."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path


class CompileError(RuntimeError):
    """A compiler refused some CUDA C++. The message has its log."""


def cached_build(ingredients: Iterable[str], suffix: str, build: Callable[[Path], object]) -> Path:
    """The file that `build` writes, named after all that it depends on.

    It appears by a rename, so processes that build it at the same time never see half of one.
    """
    name = hashlib.sha256("\0".join(ingredients).encode()).hexdigest()[:32] + suffix
    path = _directory() / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            build(Path(scratch) / name)
            (Path(scratch) / name).replace(path)
    return path


def _directory() -> Path:
    if chosen := os.environ.get("OPCONFORM_CUDA_CACHE"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "opconform" / "cuda"
