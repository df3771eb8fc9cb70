"""The memory that the harness's own process takes to time a workload on numba, against its tensors' bytes.

python benchmarks/memory.py [OP…] [--scale 1]

Without an operator it takes the tag `headline`. The interpreter's own memory is not counted.
"""

import argparse
import time
from contextlib import closing

from opconform.bench.contender import Contender, timing_limits
from opconform.bench.race import Rounds, race
from opconform.bench.tasks import Variation, select_tasks
from opconform.bench.variants import Variant
from opconform.check.backends import load_backends
from opconform.results.machine import usable_cores
from opconform.runs.selection import Selection
from opconform.tensors.containers import arrays_of
from opconform.timing.resources import PeakMemory

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("ops", nargs="*")
parser.add_argument("--scale", type=float, default=1)
given, limits = parser.parse_args(), timing_limits(10, None)
selection = Selection(tuple(given.ops), () if given.ops else ("headline",))
reference, numba = (
    Contender(one, limits, usable_cores()) for one in load_backends(["reference", "numba"], limits)
)
with closing(reference), closing(numba):
    for task in select_tasks(selection, Variation(scale=given.scale)):
        peak, start = PeakMemory(), time.monotonic()
        first = Variant(task, seed=0)
        status = race(first, [reference, numba], Rounds(2, 2), host="")[1].status
        rise, seconds = peak.rise(), time.monotonic() - start
        tensors = (tensor for tensor in (*first.case.inputs, *first.plain_outputs()) if tensor is not None)
        size = sum(array.nbytes for tensor in tensors for array in arrays_of(tensor))
        print(
            f"{task.title}: {rise >> 20} MiB, {rise / size:.1f}× its tensors, {seconds:.1f} s, {status}",
            flush=True,
        )
        del first
