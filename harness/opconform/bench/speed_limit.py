"""Times that the hardware cannot reach. Every estimate here errs on the kernel's side."""

import time
from collections.abc import Mapping
from functools import cache

import numpy as np

from opconform.bench.variants import Variant
from opconform.errors import InputError
from opconform.judge.oracle import Outputs
from opconform.results.machine import usable_cores
from opconform.spec.evaluation import value_positions
from opconform.tensors.containers import values_of, with_values
from opconform.tensors.memory import same_tensors

_MARGIN = 4
"""A kernel may well beat a library's copy: with wider loads, or with stores that bypass the cache."""
_BURST_BYTES, _BURST_COPIES, _BURSTS = 1 << 16, 16, 200
_PROBES = 12
_PROBE_VALUE = 120
"""Every dtype holds it, and no generated value is as large."""


def most_bytes_per_s(device_ceilings: Mapping[str, float | None]) -> float:
    """A device is never taken to be slower than the host, since its own copies may be written badly."""
    rates = (device_ceilings.get(key) or 0 for key in ("bytes_per_s", "cached_bytes_per_s"))
    return _MARGIN * max(_core_bytes_per_s() * usable_cores(), *rates)


@cache
def _core_bytes_per_s() -> float:
    """Within a core's own cache. On the busiest machine some of these short bursts run undisturbed."""
    source, target = (memoryview(np.ones(_BURST_BYTES, np.uint8).data) for _ in range(2))
    least_s = float("inf")
    for _ in range(_BURSTS):
        start = time.perf_counter()
        for _ in range(_BURST_COPIES):
            target[:] = source
        least_s = min(least_s, time.perf_counter() - start)
    return 2 * _BURST_BYTES * _BURST_COPIES / least_s


def unreachable(variant: Variant, seconds: float, moved: int, bytes_per_s: float) -> str | None:
    """Why no kernel can take so short a time, if none can. `moved` is the spec's count of the bytes."""
    if seconds * bytes_per_s >= moved or seconds * bytes_per_s >= (needed := needed_bytes(variant)):
        return None
    return (
        f"it took {seconds * 1e6:,.1f} µs, but any kernel must read or write {needed:,} bytes, which takes "
        f"this device over {needed / bytes_per_s * 1e6:,.1f} µs; so its work is done off the clock"
    )


def needed_bytes(variant: Variant) -> int:
    """The spec's count is too high for this: index arrays can be shared, and zeros need not be written."""
    outputs, case = variant.plain_outputs(), variant.case
    results = [values_of(tensor) for tensor in outputs if tensor is not None]
    written = sum(int(np.count_nonzero(values)) * values.itemsize for values in results)
    wholly_read = [at for at in value_positions(case.operator) if _is_wholly_read(variant, at, outputs)]
    # Half, since a few probes cannot show that every element matters.
    return written + sum(int(values_of(case.inputs[at]).nbytes) for at in wholly_read) // 2


def _is_wholly_read(variant: Variant, at: int, outputs: Outputs) -> bool:
    """Whether each of some elements of an input, changed alone, changes the result."""
    inputs = list(variant.case.inputs)
    values = np.array(values_of(inputs[at]), order="C")
    inputs[at], flat = with_values(inputs[at], values), values.reshape(-1)
    for place in np.random.default_rng(0).integers(flat.size, size=_PROBES) if flat.size else ():
        kept, flat[place] = flat[place], _PROBE_VALUE
        try:
            if all(map(same_tensors, variant.plain_outputs(tuple(inputs)), outputs)):
                return False
        except InputError:
            return False
        flat[place] = kept
    return True
