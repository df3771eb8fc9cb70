"""Running one case in a worker, and watching what the kernel does besides returning."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import count

import numpy as np

from opconform.backend.invocation import Invocation, Outputs, Trial, invoke
from opconform.backend.observation import Observation, fetch, observing
from opconform.backend.plugin import Backend
from opconform.devices.cuda import gpu_memory_limit
from opconform.devices.device import LibraryDevice, is_host
from opconform.devices.dlpack_arrays import DlpackDevice
from opconform.devices.jax_arrays import DONATION, is_donated
from opconform.devices.triton_emulation.state import Emulation, emulating
from opconform.tensors.containers import Tensor, values_of
from opconform.tensors.memory import POISON, poison, same_bytes, same_tensors
from opconform.worker.limits import address_space_limit
from opconform.worker.staging import StagedTensor
from opconform.worker.tiled_trial import run_tiled

_FRUGAL_BYTES = 1 << 30


def run_trial(backend: Backend, trial: Trial, gpu_mib: int | None = None) -> Observation:
    """A call may take `gpu_mib` of a GPU's memory, unless its case is tiled."""
    observation = Observation()
    if isinstance(backend.device, LibraryDevice):
        backend.device.tidy()
    with (
        emulating(Emulation(trial.call.inputs, trial.is_asked_for)) as emulation,
        observing(backend.device, observation),
    ):
        if trial.tiling:
            run_tiled(backend, trial, observation)
        else:
            _Rig(backend, trial, observation, gpu_mib).run(emulation)
    observation.emulations += [emulation.note] * bool(emulation.launches)
    return observation


class _Rig:
    def __init__(self, backend: Backend, trial: Trial, observation: Observation, gpu_mib: int | None) -> None:
        self._device = device = backend.device
        self._backend = backend
        self._trial = trial
        self._gpu_bytes = _FRUGAL_BYTES if trial.frugal else gpu_mib and gpu_mib << 20
        self._observation = observation
        self._inputs = [
            StagedTensor(device, tensor, trial.layouts.get(name, "contiguous"))
            for name, tensor in zip(trial.input_names, (trial.primer or trial.call).inputs, strict=True)
        ]
        self._outs = [
            self._inputs[out]
            if isinstance(out, int)
            else None
            if out is None
            else StagedTensor(device, out, trial.layouts.get(name, "contiguous"))
            for name, out in zip(trial.output_names, trial.outs, strict=True)
        ]

    def run(self, emulation: Emulation) -> None:
        trial, results = self._trial, self._observation.results
        earlier: Outputs = ()
        if trial.primer:
            with suppress(Exception):
                earlier = self._call(trial.primer)
        for repeat in count():
            # The interpreter repeats itself exactly, so its variants take the place of further repeats.
            is_wanted = repeat < min(trial.repeats, 2 if emulation.launches else trial.repeats)
            if repeat and not (emulation.next_variant() or is_wanted):
                break
            if repeat or trial.primer:
                self._reset()
            kept = [(t, fetch(self._device, values_of(t))) for t in self._fresh(earlier)]
            earlier = self._call(trial.call)
            outputs = self._outputs(earlier)
            has_room = len(results) < 3 or emulation.launches
            if not results or (has_room and not all(map(same_tensors, outputs, results[0]))):
                results.append(outputs)
                self._observation.emulations += [emulation.note] * bool(emulation.launches)
            self._check_memory()
            if not all(self._unchanged(tensor, values) for tensor, values in kept):
                self._fault(
                    "state", "the result of an earlier call changed during this one: its memory is reused"
                )
            if emulation.launches and self._observation.faults:
                break
        self._check_sharing(earlier, outputs)

    def _fault(self, kind: str, message: str) -> None:
        self._observation.faults.append((kind, message))

    def _reset(self) -> None:
        for staged, tensor in zip(self._inputs, self._trial.call.inputs, strict=True):
            staged.rewrite(tensor)
        for out, tensor in zip(self._outs, self._trial.outs, strict=True):
            if out and not isinstance(tensor, int):
                out.rewrite(tensor)

    def _call(self, call: Invocation) -> Outputs:
        inputs = [staged.tensor for staged in self._inputs]
        if twin := self._trial.twin:
            names = self._trial.input_names
            original = inputs[names.index(twin.of)]
            inputs[names.index(twin.name)] = original.swapaxes(0, 1) if twin.transposed else original
        outs = tuple(out and out.tensor for out in self._outs)
        self._dirty_allocator()
        with (
            address_space_limit(_FRUGAL_BYTES if self._trial.frugal and is_host(self._device) else None),
            gpu_memory_limit(self._device, self._gpu_bytes),
        ):
            returned = invoke(self._backend, call, inputs, outs)
        self._device.synchronize()
        return returned

    def _dirty_allocator(self) -> None:
        """Pools hand back the blocks that were freed last, so an element that is never written shows."""
        sizes = self._trial.result_bytes
        if isinstance(self._device, DlpackDevice):  # Its library may have no bytes.
            return
        blocks = [
            self._device.upload(poison(size, np.uint8)) for size in sizes * (3 if sum(sizes) < 1 << 16 else 1)
        ]
        blocks.clear()

    def _fresh(self, returned: Outputs) -> list[Tensor]:
        """The results that the kernel allocated."""
        return [t for t, out in zip(returned, self._outs, strict=False) if out is None and t is not None]

    def _outputs(self, returned: Outputs) -> Outputs:
        outputs = []
        for at, (tensor, out) in enumerate(zip(returned, self._outs, strict=True)):
            outputs.append(fetch(self._device, out.tensor if out else tensor))
            detached = out and tensor is not None and tensor is not out.tensor
            if (
                detached
                and self._trial.call.requests[at] != "null"
                and not same_tensors(fetch(self._device, tensor), outputs[at])
            ):
                self._fault(
                    "request", f"what was returned for {self._trial.output_names[at]} is not what `out` holds"
                )
        return tuple(outputs)

    def _check_memory(self) -> None:
        trial = self._trial
        for name, staged in zip(
            (*trial.input_names, *trial.output_names), (*self._inputs, *self._outs), strict=True
        ):
            changed, overran = staged.damage() if staged else (False, False)
            if overran:
                self._fault("memory", f"wrote outside {name}, into the memory around or between its elements")
            elif changed and staged not in self._outs:
                donated = staged and any(is_donated(array.view) for array in staged.arrays)
                self._fault("aliasing", f"the input {name} {DONATION if donated else 'was changed'}")

    def _unchanged(self, tensor: Tensor, values: Tensor) -> bool:
        return same_bytes(self._device.download(values_of(tensor)), values)

    def _check_sharing(self, returned: Outputs, outputs: Outputs) -> None:
        """Overwrite one tensor after another: a result that follows suit shares its memory."""
        live = [
            (name, out.tensor if out else tensor, values_of(output))
            for name, out, tensor, output in zip(
                self._trial.output_names, self._outs, returned, outputs, strict=True
            )
            if output is not None
        ]
        if not all(self._unchanged(tensor, values) for _, tensor, values in live):
            self._fault("state", "the result changed after the kernel had returned")
            return
        for name, staged in zip(self._trial.input_names, self._inputs, strict=True):
            if staged not in self._outs:
                staged.arrays[0].scramble()
                self._blame(name, live)
        for at, (name, tensor, values) in enumerate(live[:-1]):
            with suppress(ValueError):  # A read-only result cannot be overwritten.
                filler = poison(values.size, values.dtype, POISON - 2).reshape(values.shape)
                self._device.overwrite(values_of(tensor), filler)
            self._blame(name, live[at + 1 :])

    def _blame(self, overwritten: str, live: Sequence[tuple[str, Tensor, Tensor]]) -> None:
        for name, tensor, values in live:
            if not self._unchanged(tensor, values):
                self._fault(
                    "aliasing", f"{name} shares its values with {overwritten}; a result needs its own"
                )
