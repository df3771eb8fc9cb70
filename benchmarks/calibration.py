"""How often a benchmark's verdict is wrong.

    python benchmarks/calibration.py [COMPARISONS]

Each comparison starts two new processes. One backend meets itself, and then a copy that is 20% slower.
"""

import sys
import time
from collections import Counter
from contextlib import closing

import numpy as np

from opconform import Backend

SLOWDOWN = 1.2

plain, slowed = Backend("plain"), Backend("slowed")


@plain.kernel("mul_scalar", "dense")
def mul_scalar(data: np.ndarray, *, scalar: float) -> np.ndarray:
    return data * scalar


@slowed.kernel("mul_scalar", "dense")
def mul_scalar_slowly(data: np.ndarray, *, scalar: float) -> np.ndarray:
    start = time.perf_counter()
    result = data * scalar
    end = start + (time.perf_counter() - start) * SLOWDOWN
    while time.perf_counter() < end:
        pass
    return result


def main(comparisons: int) -> None:
    # A worker imports this file too, and needs none of these.
    from opconform.bench.contender import Contender, timing_limits
    from opconform.bench.race import Rounds, race
    from opconform.bench.tasks import Variation, select_tasks
    from opconform.bench.variants import Variant
    from opconform.check.backends import load_backends
    from opconform.results.machine import usable_cores
    from opconform.runs.selection import Selection

    limits = timing_limits(10, None)
    first, second = load_backends([f"{__file__}:plain", f"{__file__}:slowed"], limits)
    (task,) = select_tasks(Selection(("mul_scalar",)), Variation(names=("dense",)))
    variant = Variant(task, seed=0)
    for title, rival in (("against itself", first), ("against a 20% slowdown", second)):
        verdicts: Counter[str | None] = Counter()
        for _ in range(comparisons):
            with (
                closing(Contender(first, limits, usable_cores())) as a,
                closing(Contender(rival, limits, usable_cores())) as b,
            ):
                verdicts[race(variant, [a, b], Rounds(), host="")[1].verdict] += 1
        print(f"{title}: {dict(verdicts)}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
