"""The course of a run of scripts/gpu.py, and the two files that it keeps."""

import argparse
import hashlib
import json
import shutil
import time
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gpu_commands import GRACE_S, log_of, run_commands
from gpu_steps import FIRST_STEPS, FIRST_STEPS_S, ROOT, SOURCE_ROOTS, Command, Step, plan

from opconform.errors import InputError
from opconform.files import require_output, write_atomically
from opconform.results.model import Results
from opconform.results.outcome import exit_status, leads, withhold_from_wrong_kernels
from opconform.results.storage import merge, read_results
from opconform.spec.catalog import catalog
from opconform_cupy.operators import kernels

_OWN = "cupy"
_PEERS = ("cupy-builtin", "torch-cuda")
_DECISIVE = ("ops", "scale", "rounds", "seed", "profile", "jobs", "emulate")
_STATE = "state.json"
_WORST_FIRST = ("fail", "incomplete", "not run", "skipped", "pass")
_SAVING_S = 10
"""The time that is kept for writing the files after the last step."""


@dataclass
class Record:
    steps: Sequence[Step]
    directory: Path
    """It holds each command's log, results file and saved failures."""
    digest: str
    statuses: dict[str, str] = field(default_factory=dict)
    """By command."""
    seconds: dict[str, float] = field(default_factory=dict)
    """By step."""

    def status(self, step: Step) -> str:
        if step.obstacle:
            return "skipped"
        return min((self.statuses.get(one.name, "not run") for one in step.commands), key=_WORST_FIRST.index)

    def restore(self, archive: Path) -> None:
        try:
            shutil.unpack_archive(archive, self.directory, "zip")
            state = json.loads((self.directory / _STATE).read_text())
            digest, self.statuses, self.seconds = state["digest"], state["statuses"], state["seconds"]
        except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
            raise InputError(f"--resume: {archive} is not the steps.zip of a run: {error}") from None
        if digest != self.digest:
            raise InputError(
                f"--resume: {archive} is from other code or other options. Leave out --resume to start again"
            )

    def run(self, step: Step, deadline: float) -> None:
        began = time.monotonic()
        commands = [one for one in step.commands if self.statuses.get(one.name) != "pass"]
        for command in commands:  # This stands if the run is interrupted, and a failure until it passes.
            self.statuses.setdefault(command.name, "incomplete")
        for command, status in zip(commands, run_commands(commands, self.directory, deadline), strict=True):
            if command.kind == "bench" and status != "fail":
                status = "pass" if _has_timed_all(self._part(command)) else "incomplete"
            if status == "pass" or self.statuses[command.name] != "fail":
                self.statuses[command.name] = status
        self.seconds[step.name] = round(self.seconds.get(step.name, 0) + time.monotonic() - began, 1)
        print(f"{step.name}: {self.status(step)} in {time.monotonic() - began:.0f} s")
        for command in (one for one in commands if self.statuses[one.name] != "pass"):
            print(*(f"  {line}" for line in log_of(command.name, self.directory).splitlines()[-8:]), sep="\n")

    def save(self, out: Path) -> list[dict[str, Any]]:
        """Write both files, each by a rename. It returns the standings."""
        state = {"digest": self.digest, "statuses": self.statuses, "seconds": self.seconds}
        (self.directory / _STATE).write_text(json.dumps(state))
        results, steps = self._results(), [self._entry(step) for step in self.steps]
        rows = standings(results)
        whole = results.model_dump() | {"gpu_run": {"steps": steps, "standings": rows}}
        write_atomically(out / "results.json", json.dumps(whole))
        Path(shutil.make_archive(str(out / ".steps"), "zip", self.directory)).replace(out / "steps.zip")
        return rows

    def _entry(self, step: Step) -> dict[str, Any]:
        seconds = self.seconds.get(step.name, 0)
        return {"name": step.name, "status": self.status(step), "seconds": seconds, "reason": step.obstacle}

    def _results(self) -> Results:
        commands = [one for step in self.steps for one in step.commands if one.kind in ("check", "bench")]
        results = merge([part for one in commands if (part := self._part(one))])
        withhold_from_wrong_kernels(results, results)
        if any(self.status(step) != "pass" for step in self.steps):
            results.complete = False
        return results

    def _part(self, command: Command) -> Results | None:
        if not (path := self.directory / f"{command.name}.json").exists():
            return None
        results = read_results(path)
        for one in results.runs:  # A peer need not have every operator.
            one.named = {backend: ops for backend, ops in one.named.items() if backend not in _PEERS}
        return results


def _has_timed_all(part: Results | None) -> bool:
    """Whether a benchmark is finished, with a time for each workload that the backend has a kernel for."""
    if part is None or exit_status(part):
        return False
    return all(row.median_s or row.reason == "no kernel" for row in part.benchmarks if row.backend == _OWN)


def standings(results: Results) -> list[dict[str, Any]]:
    """For each timed workload, the speed over the fastest peer and the share of copy bandwidth, if known."""
    ratios = {id(own): ratio for own, _, ratio in leads(results.benchmarks, _OWN)}
    copies = {(ceiling.host, ceiling.device): ceiling.bytes_per_s for ceiling in results.ceilings}
    rows = []
    for own in results.benchmarks:
        if own.backend == _OWN and own.median_s and not own.reason:
            copy = copies.get((own.host, own.device))
            share = own.bytes / own.median_s / copy if copy and own.bytes else None
            rows.append(
                own.model_dump(include={"op", "workload", "inputs", "median_s"})
                | {"against_fastest_peer": ratios.get(id(own)), "share_of_copy": share}
            )
    return rows


def standing_line(row: dict[str, Any]) -> str:
    ratio, share = row["against_fastest_peer"], row["share_of_copy"]
    speed = f"{ratio:.2f}× the fastest peer" if ratio else "no peer"
    bandwidth = f"{share:.0%} of copy bandwidth" if share else "copy bandwidth not measured"
    return f"{row['op']} {row['workload']}: {row['median_s'] * 1e6:,.0f} µs, {speed}, {bandwidth}"


def deadline_of(pending: Sequence[Step], now: float, started: float, end: float) -> float:
    """For the first of the pending steps. What a step leaves unused goes to the later ones."""
    if pending[0].name in FIRST_STEPS:
        end = min(end, started + FIRST_STEPS_S - _SAVING_S)
        pending = [step for step in pending if step.name in FIRST_STEPS]
    return now + (end - now) * pending[0].weight / sum(step.weight for step in pending)


def run(options: argparse.Namespace, directory: Path, started: float) -> int:
    options.ops = [catalog().operator(op).name for op in options.ops]
    require_output(options.out / "results.json", ".json")
    directory.mkdir()
    record = Record(plan(options, kernels.operators), directory, _digest(options))
    if options.resume:
        record.restore(options.resume)
    chosen = [step for step in record.steps if not options.steps or step.name in options.steps]
    pending = [step for step in chosen if not step.obstacle and record.status(step) != "pass"]
    end = started + 60 * options.minutes - _SAVING_S
    record.save(options.out)
    with suppress(KeyboardInterrupt):
        for at, step in enumerate(pending):
            deadline = deadline_of(pending[at:], time.monotonic(), started, end)
            if deadline - time.monotonic() > 2 * GRACE_S:
                record.run(step, deadline)
                record.save(options.out)
            if step.name == "smoke" and record.status(step) != "pass":
                break
    for row in record.save(options.out):
        print(standing_line(row))
    print(", ".join(f"{step.name}: {record.status(step)}" for step in record.steps))
    print(f"Results: {options.out / 'results.json'}")
    statuses = set(map(record.status, chosen))
    return 1 if "fail" in statuses else 0 if statuses == {"pass"} else 3


def _digest(options: argparse.Namespace) -> str:
    """Of all that a step's outcome depends on, but for the machine."""
    whole = hashlib.sha256(repr([getattr(options, name) for name in _DECISIVE]).encode())
    for root in (*SOURCE_ROOTS, "specs", "examples", "scripts"):
        for path in sorted((ROOT / root).rglob("*")):
            if path.suffix in (".py", ".yaml", ".cu", ".cuh", ".h", ".cpp"):
                whole.update(path.read_bytes())
    return whole.hexdigest()
