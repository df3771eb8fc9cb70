"""What a kernel did: what it raised, what it touched and what it returned."""

import operator
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from opconform.backend.invocation import MalformedResult
from opconform.devices.device import Device
from opconform.errors import OperatorError, Unsupported
from opconform.tensors.containers import Tensor, arrays_of, is_sparse, with_arrays

_HARNESS = str(Path(__file__).parent.parent)


@dataclass
class Observation:
    """What a kernel did."""

    results: list[tuple[Tensor | None, ...]] = field(default_factory=list)
    """The outputs of the first call, and of any repeat that differed."""
    raised: Literal["refusal", "unsupported", "memory", "exception"] | None = None
    message: str = ""
    faults: list[tuple[str, str]] = field(default_factory=list)
    """Side effects, as (kind, message)."""
    device_is_dead: bool = False
    disagreement: str = "Repeats of the same call gave different results"
    """What it means if there are several results."""
    emulations: list[str] = field(default_factory=list)
    """If Triton's interpreter ran the kernel: how it did for each result, and then for the last call."""

    @property
    def is_damaging(self) -> bool:
        """A stray write may have gone past the guard band too."""
        return self.device_is_dead or any(kind == "memory" for kind, _ in self.faults)


@contextmanager
def observing(device: Device, observation: Observation) -> Iterator[None]:
    """Record what a kernel raises, `sys.exit` included, and whether the device survived it."""
    try:
        yield
    except BaseException as error:
        observation.message = describe_exception(error)
        if isinstance(error, OperatorError | Unsupported):
            observation.raised = "refusal" if isinstance(error, OperatorError) else "unsupported"
            observation.message = str(error)
        else:
            observation.raised = (
                "memory" if isinstance(error, MemoryError) or speaks_of_memory(str(error)) else "exception"
            )
        try:
            device.synchronize()
        except Exception:
            observation.device_is_dead = True


def speaks_of_memory(text: str) -> bool:
    """Whether an exception or a process's last words say that memory ran out. Libraries use few phrases."""
    phrases = ("out of memory", "allocate memory", "memory allocation", "array is too big", "bad_alloc")
    return any(phrase in text.lower() for phrase in (*phrases, "status_alloc_failed"))


def describe_exception(error: BaseException) -> str:
    if isinstance(error, MalformedResult):
        return str(error)
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(_HARNESS)
    ]
    own = [
        frame for frame in frames if "-packages" not in frame.filename and not frame.filename.startswith("<")
    ]
    place = "".join(f" ({Path(frame.filename).name}, line {frame.lineno})" for frame in (own or frames)[-1:])
    return f"raised {type(error).__name__}: {str(error).strip()[:2000]}".removesuffix(": ") + place


def fetch(device: Device, tensor: Tensor | None, copy: bool = True) -> Tensor | None:
    """A result on the host, made only of what can cross the pipe."""
    if tensor is None:
        return None
    try:
        make = np.array if copy else np.asarray
        arrays = [make(device.download(array), order="C") for array in arrays_of(tensor)]
        if any(array.dtype.hasobject or array.dtype.names for array in arrays):
            raise TypeError("its elements are not numbers")
        return with_arrays(
            tensor, arrays, tuple(map(operator.index, tensor.shape)) if is_sparse(tensor) else None
        )
    except TypeError as error:
        raise MalformedResult(f"returned something that is not a tensor: {error}") from None
