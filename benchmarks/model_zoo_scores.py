"""How many of the zoo's kernels of models `assert_conforms` judges correctly, with its default settings.

    python benchmarks/model_zoo_scores.py [--right-seeds 20] [NAME...]

A wrong kernel counts as caught if it fails on a value while its twin, the same code with the fault switched
off, passes. Failures are not shrunk. After the first seed, a right kernel gets only the cases that depend on
the seed. It exits 1 if a kernel is misjudged.
"""

import argparse
import os
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"


@dataclass(frozen=True)
class Score:
    name: str
    is_right: bool
    """Whether the verdict is."""
    seconds: float
    text: str


def score(name: str, seeds: range) -> Score:
    from zoo.models import RIGHT, WRONG
    from zoo_runs import failure_of_model_kernel, is_planted

    start, entry = time.monotonic(), (RIGHT | WRONG)[name]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        failure, evidence = failure_of_model_kernel(entry, seeds if name in RIGHT else range(1))
    is_right = failure is None if name in RIGHT else is_planted(failure)
    return Score(name, is_right, time.monotonic() - start, failure or evidence)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="kernels, or kinds of fault, or `right`, or `wrong`")
    parser.add_argument("--right-seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    sys.path.insert(0, str(TESTS))
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    from zoo.models import RIGHT, WRONG

    names = [
        name
        for name, entry in (RIGHT | WRONG).items()
        if {name, entry.kind, "right" if name in RIGHT else "wrong"} & set(arguments.names or [name])
    ]
    seeds, scores = range(arguments.first_seed, arguments.right_seeds), {}
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for one in pool.map(score, names, [seeds] * len(names)):
            scores[one.name] = one
            text = (
                one.text
                if not one.is_right
                else " ".join(one.text.split("\n")[1:][: 2 if one.name in RIGHT else 1])
            )
            print(
                f"{'ok' if one.is_right else 'MISJUDGED':9} {one.name:60} {one.seconds:5.1f} s {text}",
                flush=True,
            )
    rejected = [name for name in names if name in RIGHT and not scores[name].is_right]
    missed = [
        name
        for name in names
        if name in WRONG and (not scores[name].is_right or name.partition("-")[0] in rejected)
    ]
    wrong, right = (sum(name in group for name in names) for group in (WRONG, RIGHT))
    print(f"\nCaught {wrong - len(missed)} of {wrong} wrong kernels.")
    print(f"Passed {right - len(rejected)} of {right} right kernels.")
    print(f"Missed: {missed}\nRejected: {rejected}")
    return int(bool(missed or rejected))


if __name__ == "__main__":
    sys.exit(main())
