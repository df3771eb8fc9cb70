"""`opconform judge` on KernelBench's problems, whose directories are the arguments.

    python benchmarks/kernelbench.py KernelBench/level1 KernelBench/level2 --log verdicts.jsonl
    python benchmarks/kernelbench.py KernelBench/level1 KernelBench/level2 --times --every 10

On every problem a copy of the model must pass, and the model times 1.01 fail. Some problems also get
`torch.compile`, and some the planted faults, which the usual rules judge too. To save time, workers are
forks of this process, failures are not shrunk, and nothing is timed. A run goes on from its log.

With `--times` it runs the command with its defaults on the first two, and takes the time to each verdict.
"""

import argparse
import gc
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from itertools import chain
from pathlib import Path
from unittest.mock import patch

from planted_faults import RIGHT, RULES, WRONG, accepted_by_rules, is_a_fault, write_candidate

from opconform import CandidateJudge
from opconform.candidates.for_problem import ProblemJudge
from opconform.check.diagnosis import Diagnoser, Diagnosis
from opconform.errors import InputError
from opconform.problems.opening import opened
from opconform.testing.forking import ForkedWorker
from opconform.worker.conditions import CHECKING
from opconform.worker.process import Worker

ALWAYS = ["copy", "times 1.01"]
COMPILE_EVERY, FAULTS_EVERY = 6, 12


def unshrunk(diagnoser, seconds):
    return Diagnosis(diagnoser._original, diagnoser._verdict, [])


def forked(judge, source):
    return ForkedWorker(source, judge.limits, CHECKING)


def judged(number, path, limit, directory):
    has_faults = number % FAULTS_EVERY == 0
    names = [*RIGHT, *WRONG] if has_faults else ALWAYS + ["torch.compile"] * (number % COMPILE_EVERY == 0)
    rows, problem = {}, opened(path, 0, None, None, limit)[0]
    with CandidateJudge(path, max_elements=limit, baseline=None) as judge:
        for at, name in enumerate(names):
            file = write_candidate(name, directory / f"candidate{at}.py")
            if name in WRONG and name not in ALWAYS and not is_a_fault(problem, file):
                continue
            line = judge.judge(file)
            rows[name] = {key: line[key] for key in ("verdict", "message", "smallest_error", "survivors")}
            rows[name]["rules"] = accepted_by_rules(problem, file) if has_faults else None
    return rows


def print_scores(found):
    def verdict(rows, name):
        return rows.get(name, {}).get("verdict")

    short = {
        name: rows for name, rows in found.items() if [verdict(rows, n) for n in ALWAYS] != ["pass", "fail"]
    }
    print(f"\nA copy passes and times 1.01 fails on {len(found) - len(short)} of {len(found)} problems.")
    for name, rows in short.items():
        print(
            f"  {name}: {' / '.join(rows[one]['message'][:150] or 'pass' for one in ALWAYS if one in rows)}"
        )
    compiled = {name: rows["torch.compile"] for name, rows in found.items() if "torch.compile" in rows}
    print(f"torch.compile: {dict(Counter(row['verdict'] for row in compiled.values()))}")
    for name, row in compiled.items():
        if row["verdict"] != "pass":
            print(f"  {name}: {' '.join(row['message'].split())[:300]}")
    print(
        f"\n| Candidate | Problems | opconform | {' | '.join(RULES)} |\n|---|--:|--:|" + "--:|" * len(RULES)
    )
    for name in (*WRONG, *RIGHT):
        rows = [
            one[name] for key, one in found.items() if one.get(name, {}).get("rules") and key not in short
        ]
        accepted = [[row["verdict"] == "pass", *row["rules"].values()] for row in rows]
        misjudged = (sum(one != (name in RIGHT) for one in column) for column in zip(*accepted, strict=True))
        print(f"| {name} | {len(rows)} | {' | '.join(map(str, misjudged))} |")


def print_times(paths, limit, directory):
    seconds = {name: [] for name in ALWAYS}
    for path in paths:
        for name in ALWAYS:
            file, start = write_candidate(name, directory / "candidate.py"), time.monotonic()
            command = [sys.executable, "-m", "opconform", "judge", path, file, "--max-elements", str(limit)]
            line = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
            seconds[name].append(time.monotonic() - start)
            print(
                f"{path.stem[:50]:50} {name:10} {line['verdict']:11} {seconds[name][-1]:5.1f} s", flush=True
            )
    for name, times in [*seconds.items(), ("both", list(chain(*seconds.values())))]:
        print(f"{name}: median {statistics.median(times):.1f} s, longest {max(times):.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="+", type=Path)
    parser.add_argument("--max-elements", type=int, default=1_000_000)
    parser.add_argument("--every", type=int, default=1, help="take every so many problems")
    parser.add_argument("--first", type=int, default=0, help="the place of the first one to take")
    parser.add_argument("--log", type=Path, default=Path(os.devnull))
    parser.add_argument("--times", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    paths = [path for one in options.directories for path in sorted(one.glob("*.py"))]
    chosen = list(enumerate(paths))[options.first :: options.every]
    with tempfile.TemporaryDirectory() as name, options.log.open("a+") as log:
        if options.times:
            return print_times([path for _, path in chosen], options.max_elements, Path(name))
        log.seek(0)
        found = dict(map(json.loads, log))
        for number, path in chosen:
            if (key := f"{path.parent.name}/{path.stem}") in found:
                continue
            try:
                with (
                    patch.object(Diagnoser, "diagnose", unshrunk),
                    patch.object(ProblemJudge, "worker", forked),
                    patch.object(Worker, "warm_up"),
                ):
                    found[key] = judged(number, path, options.max_elements, Path(name))
            except InputError as error:
                found[key] = {"copy": {"verdict": "refused", "message": str(error)}}
            gc.collect()
            print(json.dumps([key, found[key]]), file=log, flush=True)
            print(key, {name: row["verdict"] for name, row in found[key].items()}, flush=True)
    return print_scores(found)


if __name__ == "__main__":
    main()
