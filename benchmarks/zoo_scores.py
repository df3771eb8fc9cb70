"""How many of the zoo's kernels opconform judges correctly, and how many `allclose` does.

    python benchmarks/zoo_scores.py [--wrong-seeds 5] [--right-seeds 20] [NAME...]

The first seed is a whole default check. Later ones skip the shrinking, and for a right kernel also the
boundary and large cases, which are the same for every seed.

It exits 1 if opconform misjudges a kernel. A race may slip through on one seed in five. A wrong kernel counts
only if its failure is of a kind that its planted fault can cause.
"""

import argparse
import math
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from allclose_baseline import allclose_accepts

from opconform.cases.profile import PROFILES
from opconform.check.backends import LoadedBackend, load_backends
from opconform.results.model import Failure
from opconform.results.outcome import exit_status
from opconform.runs.check_run import Listener, Options, run_check
from opconform.runs.selection import Selection
from opconform.worker.process import Limits

TESTS = Path(__file__).resolve().parent.parent / "tests"


@dataclass(frozen=True)
class Score:
    name: str
    statuses: list[int]
    """The exit status of the check, for each seed. For a right kernel the later seeds share one."""
    failure: Failure | None
    allclose: tuple[bool, bool]
    seconds: float


def score(name: str, source: str, op: str, seeds: int, is_right: bool) -> Score:
    from zoo_runs import SearchOnly, verdicts

    start = time.monotonic()
    (backend,) = load_backends([source], Limits())
    assert isinstance(backend, LoadedBackend), backend
    selection = Selection((op,), directions=("backward" if op.endswith(".backward") else "forward",))
    with tempfile.TemporaryDirectory() as directory:
        results = run_check([backend], Options(0, Path(directory), selection, fail_fast=True), Listener())
    statuses, profile = [exit_status(results)], PROFILES["default"]
    if is_right:
        later = verdicts(backend, op, profile, range(1, seeds), Limits(), SearchOnly)
        statuses.append(int(any(verdict.failed for verdict in later)))
    else:
        for seed in range(1, seeds):
            statuses.append(
                int(any(verdict.failed for verdict in verdicts(backend, op, profile, [seed], Limits(3))))
            )
    failure = results.failures[0] if results.failures else None
    return Score(name, statuses, failure, allclose_accepts(backend, selection), time.monotonic() - start)


def largest_input(failure: Failure) -> float:
    if failure.case is None:
        return math.inf
    return max(
        math.prod(tensor["shape"]) for tensor in [*failure.case["inputs"], *failure.case.get("out_grads", [])]
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="kernels, or kinds of fault, or `right`")
    parser.add_argument("--wrong-seeds", type=int, default=5)
    parser.add_argument("--right-seeds", type=int, default=20)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    sys.path.insert(0, str(TESTS))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(TESTS), os.environ.get("PYTHONPATH")]))
    from zoo import RIGHT, WRONG
    from zoo_runs import shows_its_fault

    entries = [
        e for e in (*WRONG.values(), *RIGHT.values()) if {e.name, e.kind} & set(arguments.names or [e.name])
    ]
    with ProcessPoolExecutor(arguments.jobs) as pool:
        seeds = {True: arguments.right_seeds, False: arguments.wrong_seeds}
        futures = [
            pool.submit(score, e.name, e.source, e.op, seeds[e.name in RIGHT], e.name in RIGHT)
            for e in entries
        ]
        scores = {}
        for entry, future in zip(entries, futures, strict=True):
            one = scores[entry.name] = future.result()
            found = (
                f"{largest_input(one.failure):g} elements: {one.failure.message[:150]}" if one.failure else ""
            )
            print(f"{entry.kind:10} {entry.name:48} {one.statuses} {one.seconds:4.1f} s  {found}", flush=True)

    wrong, right = ([scores[name] for name in group if name in scores] for group in (WRONG, RIGHT))
    missed = [
        s.name
        for s in wrong
        if s.statuses.count(1) < len(s.statuses) * (0.8 if WRONG[s.name].kind == "race" else 1)
        or not (s.failure and shows_its_fault(WRONG[s.name], s.failure.kind, s.failure.message))
    ]
    rejected = [s.name for s in right if any(s.statuses)]
    print(
        f"\n| Judge | Wrong kernels caught, of {len(wrong)} | Right kernels passed, of {len(right)} |"
        "\n|---|---|---|"
    )
    print(f"| opconform | {len(wrong) - len(missed)} | {len(right) - len(rejected)} |")
    for at, title in enumerate(["`allclose`, torch's default tolerance", "`allclose`, 1e-2"]):
        print(
            f"| {title} | {sum(not s.allclose[at] for s in wrong)} | {sum(s.allclose[at] for s in right)} |"
        )
    sizes = [largest_input(s.failure) for s in wrong if s.failure and not WRONG[s.name].size_dependent]
    if sizes:
        print(
            f"\nLargest input of a counterexample: median {statistics.median(sizes):g}, at most 4 in", end=" "
        )
        print(f"{sum(size <= 4 for size in sizes)} of {len(sizes)} faults that do not depend on size.")
    print(f"Missed: {missed}\nRejected: {rejected}")
    return int(bool(missed or rejected))


if __name__ == "__main__":
    sys.exit(main())
