"""Timing a kernel, inside a worker."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from opconform.backend.device import Device
from opconform.backend.invocation import Outputs, invoke
from opconform.backend.messages import Invocation, Observation
from opconform.backend.plugin import Backend
from opconform.backend.staging import same_bytes, same_tensors
from opconform.backend.trial import fetch, observing
from opconform.tensors.containers import Tensor, arrays_of, map_arrays

_COPY_BYTES = 1 << 28


@dataclass
class Lap(Observation):
    """One timed call. Its outputs are sent only if they differ from those already sent for these inputs."""

    seconds: float = 0.0
    upload_s: float | None = None
    download_s: float | None = None


@dataclass
class _Variant:
    call: Invocation
    sent: list[Outputs] = field(default_factory=list)


class Stopwatch:
    """A workload's variants take turns in the same memory, which defeats caching by address."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._device = backend.device
        self._variants: list[_Variant] = []
        self._inputs: list[Tensor] = []

    def prepare(self, variants: Sequence[Invocation]) -> None:
        self._variants = [_Variant(call) for call in variants]
        self._inputs = []

    def lap(self, number: int) -> Lap:
        lap, variant = Lap(), self._variants[number]
        with observing(self._device, lap):
            self._time(variant, lap)
        return lap

    def _time(self, variant: _Variant, lap: Lap) -> None:
        call, device = variant.call, self._device
        outs = (None,) * len(call.requests)
        returned: list[Outputs] = []
        outputs: list[Tensor | None] = []

        def run() -> None:
            returned.append(invoke(self._backend, call, self._inputs, outs))

        upload_s = Device.time(device, lambda: self._load(call.inputs))
        lap.seconds = device.time(run)
        download_s = Device.time(
            device, lambda: outputs.extend(fetch(device, tensor) for tensor in returned[0])
        )
        if type(device) is not Device:
            lap.upload_s, lap.download_s = upload_s, download_s
        if not any(all(map(same_tensors, outputs, sent)) for sent in variant.sent):
            variant.sent[1:] = [tuple(outputs)]
            lap.results.append(tuple(outputs))
        for staged, tensor in zip(self._inputs, call.inputs, strict=True):
            if not all(map(same_bytes, map(device.download, arrays_of(staged)), arrays_of(tensor))):
                lap.faults.append(("aliasing", "an input was changed"))

    def _load(self, inputs: Sequence[Tensor]) -> None:
        if not self._inputs:
            self._inputs = [
                map_arrays(lambda array: self._device.upload(array.copy()), tensor) for tensor in inputs
            ]
            return
        for staged, tensor in zip(self._inputs, inputs, strict=True):
            for target, array in zip(arrays_of(staged), arrays_of(tensor), strict=True):
                target[...] = self._device.upload(array)

    def copy_bandwidth(self) -> float:
        """Bytes read and written per second by the device's own copy of a buffer too large for any cache."""
        source, target = (self._device.upload(np.ones(_COPY_BYTES // 4, np.float32)) for _ in range(2))
        return (
            2
            * _COPY_BYTES
            / min(self._device.time(lambda: target.__setitem__(..., source)) for _ in range(5))
        )
