"""What `check`, `bench` and `run` do."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil

from opconform.backend.locating import locate
from opconform.backend.process import Limits
from opconform.bench import run as bench
from opconform.cases.profile import PROFILES
from opconform.check import run as check
from opconform.check.selection import Selection
from opconform.check.subject import Absent, Subject, enlist
from opconform.cli.progress import progress
from opconform.errors import InputError
from opconform.files import require_writable
from opconform.report import terminal
from opconform.results.machine import usable_cores
from opconform.results.model import Results
from opconform.results.outcome import exit_status, withhold_from_wrong_kernels
from opconform.results.storage import merge, write_results


class Command:
    """One invocation. `given` holds its options by name."""

    def __init__(self, given: dict[str, Any], out: Path) -> None:
        self._given = given
        self._out = out
        self._console = terminal.new_console()
        self._selection = Selection(
            given["ops"], given["tags"], given["dtypes"], given["storage"], given["directions"]
        )
        self._selection.operators()
        for backend in given["backends"]:
            locate(backend)
        require_writable(out)
        self._backends: Sequence[Subject | Absent] = []
        self.results = Results()

    def _limits(self, default_mib: int) -> Limits:
        return Limits(self._given["timeout"], self._given["memory_limit"] or default_mib)

    def _enlisted(self) -> Sequence[Subject | Absent]:
        self._backends = self._backends or enlist(self._given["backends"], self._limits(Limits.memory_mib))
        return self._backends

    def _keep(self, results: Results) -> None:
        self.results = merge([self.results, results])
        write_results(self.results, self._out)

    def check(self) -> None:
        given = self._given
        options = check.Options(
            seed=given["seed"],
            failures=given["failures"] or self._out.parent / "failures",
            selection=self._selection,
            profile=PROFILES[given["profile"]],
            limits=self._limits(Limits.memory_mib),
            jobs=given["jobs"] or usable_cores(),
            time_budget_s=given["time_budget"],
            fail_fast=given["fail_fast"],
            known=given["known"],
            ignore_known=given["no_known"],
        )
        self._selection.paths()
        terminal.say(self._console, f"Checking with seed {options.seed}, profile {options.profile.name}")
        with progress("checking") as listener:
            results = check.run_check(self._enlisted(), options, listener)
        try:
            self._keep(results)
        finally:
            terminal.print_checks(self._console, results)

    def bench_options(self, must_match: bool) -> bench.Options:
        given = self._given
        limits = self._limits(psutil.virtual_memory().total >> 21)
        options = bench.Options(
            given["seed"], self._selection, limits, given["workloads"], given["rounds"], given["scale"]
        )
        locate(given["baseline"])
        if not bench.select_tasks(options) and must_match:
            raise InputError(
                "the selection matches no workload; `opconform show OP` lists an operator's workloads"
            )
        return options

    def bench(self, options: bench.Options) -> None:
        baseline = self._baseline(options.limits)
        with progress("timing") as listener:
            results = bench.run_bench(self._enlisted(), baseline, options, listener)
        withhold_from_wrong_kernels(results, self.results)
        try:
            self._keep(results)
        finally:
            terminal.print_benchmarks(self._console, results)

    def _baseline(self, limits: Limits) -> Subject:
        source, backends = locate(self._given["baseline"]), self._enlisted()
        same = (one for one in backends if one.source.identity == source.identity)
        baseline = next(same, None) or enlist([source.given], limits, taken=[one.name for one in backends])[0]
        if isinstance(baseline, Absent):
            raise InputError(f"the baseline {baseline.name} does not load: {baseline.failure.reason}")
        return baseline

    def finish(self) -> int:
        named = [one.name for one in self._backends]
        terminal.print_shortfalls(self._console, self.results, named)
        seconds = sum(run.seconds for run in self.results.runs)
        terminal.say(self._console, f"Results: {self._out} ({seconds:.1f} s)")
        return exit_status(self.results, named, self._given.get("strict", False))
