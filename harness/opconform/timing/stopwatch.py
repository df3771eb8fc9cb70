"""A benchmark's calls of a kernel, inside a worker."""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from opconform.backend.invocation import Invocation, KernelCall, Outputs
from opconform.backend.observation import Observation, fetch, observing
from opconform.backend.plugin import Backend, conversion_of
from opconform.devices.device import Device, ImmutableDevice, LibraryDevice, is_host
from opconform.tensors.containers import Array, Tensor, arrays_of, values_of, with_arrays
from opconform.tensors.memory import same_bytes, same_tensors
from opconform.timing import provenance
from opconform.timing.input_buffer import ImmutableInput, InputBuffer, buffer_for
from opconform.timing.marked_timer import MarkedTimer, TimedCall
from opconform.timing.resources import PeakMemory, release_freed_memory, spread_threads
from opconform.timing.settling import settled

_WARM_UP_S, _MOST_WARM_UPS = 0.002, 4


class Stopwatch:
    """It keeps a workload's first inputs for the calls that give no sample. Other calls bring their own."""

    _first: Invocation

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._device = backend.device
        self._converts = conversion_of(backend) is not None
        self._inputs: list[Tensor] = []
        self._buffers: list[list[InputBuffer | ImmutableInput]] = []
        self._sent: list[Outputs] = []
        """Outputs of the first inputs that the harness has judged."""
        self._calls = self._turn = 0

    def connect(self, address: str | bytes) -> None:
        self._timer = MarkedTimer(self._device, self._converts, address)

    def start(self, first: Invocation) -> TimedCall:
        """The first call on a workload, which may compile."""
        self._first = first
        timed = self.time(first.inputs)
        self._sent = [_copied(outputs) for outputs in timed.observation.results]
        return timed

    def finish(self) -> None:
        vars(self).pop("_first", None)
        self._inputs, self._buffers, self._sent = [], [], []
        release_freed_memory()
        if isinstance(self._device, LibraryDevice) and not is_host(self._device):
            self._device.tidy()

    def warm_up(self, turn: int, is_short: bool) -> Observation:
        """A short call says little if its threads have just been woken, and its code is not in the cache.

        The observation holds a result only if it has other bytes than those that were judged before.
        """
        self._turn = turn
        spread_threads(turn)
        observation, deadline = Observation(), time.perf_counter() + _WARM_UP_S
        with observing(self._device, observation):
            for _ in range(_MOST_WARM_UPS * is_short):
                outputs = self._fetched(self._untimed(self._first.inputs))
                if not any(all(map(same_tensors, outputs, sent)) for sent in self._sent):
                    self._sent[1:] = [_copied(outputs)]
                    observation.results.append(self._sent[-1])
                    break
                del outputs
                if time.perf_counter() > deadline:
                    break
        return observation

    def time(self, inputs: Sequence[Tensor]) -> TimedCall:
        timed, is_remote = TimedCall(), not is_host(self._device)
        spread_threads(self._turn)  # Receiving the inputs has moved them about.
        with observing(self._device, timed.observation):
            with self._apart(timed, "upload_s", is_remote):
                self._load(inputs)
            with self._apart(timed, "prepare_s", self._first.claim.prepares or self._converts):
                prepared = self._prepared()
            outputs = self._timer.time(prepared, values_of(self._inputs[0]), timed)
            with self._apart(timed, "download_s", is_remote):
                timed.observation.results.append(self._fetched(outputs))
            staged = (fetch(self._device, tensor, copy=False) for tensor in self._inputs)
            if not all(map(same_tensors, staged, inputs)):
                timed.observation.faults.append(("aliasing", "an input was changed"))
        if timed.observation.raised:
            timed.glimpses.clear()  # What is no tensor may not be able to cross the pipe.
        return timed

    def sharing(self, other_inputs: Sequence[Tensor]) -> str | None:
        """How a result that is still held lacks memory of its own, if it does."""
        if isinstance(self._device, ImmutableDevice):
            return None
        download = np.asarray if is_host(self._device) else self._device.download
        with observing(self._device, Observation()):
            held = self._values_from(self._first.inputs)
            # Views of host memory show an overlap. Copies from a device show a change.
            before = list(map(download, held))
            if _overlap(before, [self._device.download(values_of(tensor)) for tensor in self._inputs]):
                return "its result shares its values with an input; a result needs its own"
            for inputs in (other_inputs, self._first.inputs):
                later = list(map(download, self._values_from(inputs)))
                if _overlap(before, later) or not all(map(same_bytes, map(download, held), before)):
                    return "it reuses the memory of an earlier result; a result needs its own"
        return None

    def peak_bytes(self) -> int | None:
        """How far one call raises the memory of the process, its result included."""
        with observing(self._device, Observation()):
            self._load(self._first.inputs)
            prepared = self._prepared()
            peak = PeakMemory()
            prepared.run()
            return peak.rise() if self._device.name == "cpu" else None
        return None

    def runs_any(self, functions: Collection[provenance.Place], inputs: Sequence[Tensor]) -> bool:
        with observing(self._device, Observation()):
            return not provenance.places_run_by(lambda: self._untimed(inputs)).isdisjoint(functions)
        return False

    def own_device_code(self) -> list[provenance.Place]:
        return provenance.own_device_code(self._device)

    def _values_from(self, inputs: Sequence[Tensor]) -> list[Array]:
        return [values_of(tensor) for tensor in self._untimed(inputs) if tensor is not None]

    def _untimed(self, inputs: Sequence[Tensor]) -> Outputs:
        self._load(inputs)
        prepared = self._prepared()
        returned = prepared.run()
        self._device.synchronize()
        return settled(self._device, prepared.outputs(returned), type(values_of(self._inputs[0])))

    def _prepared(self) -> KernelCall:
        return KernelCall(self._backend, self._first, self._inputs, (None,) * len(self._first.requests))

    def _fetched(self, outputs: Outputs) -> Outputs:
        """Of settled outputs."""
        device = Device() if is_host(self._device) else self._device
        return tuple(fetch(device, tensor, copy=False) for tensor in outputs)

    @contextmanager
    def _apart(self, timed: TimedCall, step: str, is_reported: bool) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._device.synchronize()
        if is_reported:
            timed.apart[step] = time.perf_counter() - start

    def _load(self, inputs: Sequence[Tensor]) -> None:
        self._calls += 1
        self._buffers = self._buffers or [
            [buffer_for(self._device, array) for array in arrays_of(tensor)] for tensor in inputs
        ]
        self._inputs = [
            with_arrays(
                tensor,
                [
                    buffer.hold(array, self._calls)
                    for buffer, array in zip(buffers, arrays_of(tensor), strict=True)
                ],
            )
            for buffers, tensor in zip(self._buffers, inputs, strict=True)
        ]


def _copied(outputs: Outputs) -> Outputs:
    return tuple(fetch(Device(), tensor) for tensor in outputs)


def _overlap(ours: Sequence[Array], theirs: Sequence[Array]) -> bool:
    return any(np.may_share_memory(one, other) for one in ours for other in theirs)
