"""Whether crashes, hangs and kills cost a check any other verdict, or leave a process behind.

    python benchmarks/endings.py [--faults 1000]

A backend has right kernels, a wrong one, two that crash and one that hangs. It is checked again and again,
while its workers, the runners and the command are killed at random moments. After each ending the results
file must be readable and keep all that it had, and `--resume` goes on from it. It exits 1 on any loss.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from opconform.results.storage import read_results
from opconform.worker.process import TRIES_IF_KILLED

BACKEND = """
import ctypes, os, subprocess, time
import numpy as np
from opconform import Backend

backend = Backend("mine")

def serve(op, function, fault=None, action=None):
    @backend.kernel(op, "dense", dtypes=["float32"])
    def kernel(data):
        if fault and data.size > 1:
            with open("faults", "a") as log:
                print(fault, file=log)
            subprocess.Popen(["sleep", "1000"])
            action()
        return function(data)

for op in ("abs", "ceil", "exp", "floor", "sin", "sqrt", "square", "tanh", "trunc"):
    serve(op, getattr(np, op))
serve("negative", np.positive)
serve("cos", np.cos, "crash", lambda: ctypes.string_at(0))
serve("sinh", np.sinh, "crash", os.abort)
serve("log", np.log, "hang", lambda: time.sleep(1000))
"""
EXPECTED = dict.fromkeys(("abs", "ceil", "exp", "floor", "sin", "sqrt", "square", "tanh", "trunc"), "pass")
EXPECTED |= {"negative": "fail", "cos": "crash", "sinh": "crash", "log": "timeout"}
OPTIONS = "-b mine.py --storage dense --dtype float32 --direction forward --jobs 2 --timeout 1 --resume"
SIGNALS = (signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)
MARK = "OPCONFORM_ENDINGS"
workers_lost: Counter[int] = Counter()
"""By their parent. A third kill in a row would count as the kernel's own crash, so none loses as many."""


def marked(directory: Path) -> list[psutil.Process]:
    """Every living process that the command started, whoever its parent now is."""
    found = psutil.process_iter(["environ", "status", "cmdline"])
    return [
        one
        for one in found
        if (one.info["environ"] or {}).get(MARK) == str(directory) and one.info["status"] != "zombie"
    ]


def kill_one(command: subprocess.Popen, directory: Path, rng: random.Random, faults: Counter) -> None:
    victim = rng.choices(["worker", "runner", "command"], [6, 1, 1])[0]
    with suppress(psutil.NoSuchProcess, IndexError):
        if victim == "command":
            command.send_signal(rng.choice(SIGNALS))
        else:
            word = "boot.py" if victim == "worker" else "--resume"
            found = [one for one in marked(directory) if word in " ".join(one.info["cmdline"] or ())]
            process = rng.choice([one for one in found if one.pid != command.pid])
            if victim == "worker":
                workers_lost[process.ppid()] += 1
                if workers_lost[process.ppid()] >= TRIES_IF_KILLED:
                    return
            process.kill()
        faults[f"kill of a {victim}"] += 1


def until_it_ends(directory: Path, rng: random.Random, faults: Counter) -> None:
    arguments = [sys.executable, "-m", "opconform", "check", *EXPECTED, *OPTIONS.split()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        arguments, cwd=directory, env=os.environ | {MARK: str(directory)}, **quiet
    ) as command:
        while command.poll() is None:
            try:
                command.wait(rng.uniform(0.5, 2.5))
            except subprocess.TimeoutExpired:
                kill_one(command, directory, rng, faults)


def one_run(directory: Path, rng: random.Random, faults: Counter, losses: Counter) -> None:
    (directory / "mine.py").write_text(BACKEND)
    file, verdicts, is_complete = directory / "reports/check.json", {}, False
    while not is_complete:
        until_it_ends(directory, rng, faults)
        deadline = time.monotonic() + 10
        while marked(directory) and time.monotonic() < deadline:
            time.sleep(0.1)
        for process in marked(directory):
            losses["processes left"] += 1
            process.kill()
        if file.exists():
            results, earlier = read_results(file), verdicts
            verdicts, is_complete = {check.op: check.status for check in results.checks}, results.complete
            losses["verdicts lost"] += len(earlier.items() - verdicts.items())
    for op, status in EXPECTED.items() - verdicts.items():
        losses["verdicts wrong"] += 1
        print(f"{op} should be {status}:", [check.reason for check in results.checks if check.op == op])
    faults.update((directory / "faults").read_text().split())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    wanted, rng, runs = parser.parse_args().faults, random.Random(0), 0
    faults, losses = Counter(), Counter({"verdicts lost": 0, "verdicts wrong": 0, "processes left": 0})
    while faults.total() < wanted:
        with tempfile.TemporaryDirectory() as directory:
            one_run(Path(directory), rng, faults, losses)
        runs += 1
        print(f"{runs} runs, {faults.total()} faults: {dict(faults)}; {dict(losses)}", flush=True)
    return int(bool(losses.total()))


if __name__ == "__main__":
    sys.exit(main())
