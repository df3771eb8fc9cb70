"""Timing one call by the device's clock, between marks that let the harness time it as well."""

import gc
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from opconform.backend.invocation import KernelCall, Outputs
from opconform.backend.observation import Observation
from opconform.devices.cuda import undisturbed
from opconform.devices.device import Device
from opconform.tensors.containers import Array
from opconform.timing import marks
from opconform.timing.settling import Glimpse, glimpses_of, settled

_UNWRAP_SPREAD, _COLD_UNWRAP_S = 3, 2e-4
"""A conversion whose code and data are cold may take this many times longer, and this much more."""


@dataclass
class TimedCall:
    claimed_s: float = 0.0
    """By the device's own clock."""
    deferred_s: float = 0.0
    """Work that a library's tensor put off until it was unwrapped."""
    observation: Observation = field(default_factory=Observation)
    glimpses: list[Glimpse] = field(default_factory=list)
    """Of the outputs, as the clock stopped."""
    apart: dict[str, float] = field(default_factory=dict)
    """The seconds of the steps that are not timed with the kernel."""


class MarkedTimer:
    def __init__(self, device: Device, unwraps: bool, address: str | bytes) -> None:
        self._device, self._unwraps = device, unwraps
        self._send = marks.connect(address).send
        self._result_arrays = 1

    def time(self, call: KernelCall, stand_in: Array, timed: TimedCall) -> Outputs:
        """The outputs, settled. Unless they must be unwrapped, that is done before the last mark is sent.

        `stand_in` is a plain array on the device, which serves as the result of an empty call.
        """
        offset = random.getrandbits(30)

        def settle(outputs: Outputs) -> tuple[Outputs, list[Glimpse]]:
            outputs = settled(self._device, outputs, type(stand_in))
            return outputs, glimpses_of(self._device, outputs, offset)

        def finish(returned: Any) -> Any:
            return returned if self._unwraps else settle(call.outputs(returned))

        def time_nothing(start: bytes, stop: bytes) -> None:
            stand_ins = (stand_in,) * self._result_arrays
            self._between_marks(lambda: stand_ins, tuple if self._unwraps else settle, start, stop)

        with undisturbed(self._device), _without_collection():
            time_nothing(marks.REHEARSAL, marks.REHEARSAL)
            timed.claimed_s, result = self._between_marks(call.run, finish, marks.START, marks.STOP)
            if self._unwraps:
                result = _unwrapped(lambda: settle(call.outputs(result)), timed)
            outputs, timed.glimpses = result
            self._result_arrays = len(timed.glimpses)
            time_nothing(marks.START, marks.STOP)
        return tuple(outputs)

    def _between_marks(
        self, run: Callable[[], Any], finish: Callable[[Any], Any], start: bytes, stop: bytes
    ) -> tuple[float, Any]:
        returned: list[Any] = []
        # A device's own timer may first do work that is not the kernel's, such as flushing a cache.
        has_own_timer = type(self._device).time is not Device.time

        def call() -> None:
            if has_own_timer and not returned:
                self._send(start)
            returned.append(run())

        if not has_own_timer:
            self._send(start)
        seconds = self._device.time(call)
        result = finish(returned[0])
        self._send(stop)
        return float(seconds), result


def _unwrapped(unwrap: Callable[[], Any], timed: TimedCall) -> Any:
    """A second conversion shows what the first should cost. Far more than that was the kernel's work."""
    start = time.perf_counter()
    result = unwrap()
    middle = time.perf_counter()
    unwrap()
    first_s, second_s = middle - start, time.perf_counter() - middle
    if first_s > _UNWRAP_SPREAD * second_s + _COLD_UNWRAP_S:
        timed.deferred_s = first_s - second_s
    timed.apart["prepare_s"] += first_s - timed.deferred_s
    return result


@contextmanager
def _without_collection() -> Iterator[None]:
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
