"""What `check`, `bench` and `run` do."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from opconform.backend.discovery import Source
from opconform.backend.locating import locate
from opconform.bench import run as bench
from opconform.bench.contender import timing_limits
from opconform.bench.race import Rounds
from opconform.bench.tasks import Variation, select_tasks
from opconform.cases.profile import PROFILES
from opconform.check.backends import LoadedBackend, UnloadedBackend, load_backends
from opconform.check.gpu_room import default_jobs
from opconform.cli.progress import progress
from opconform.cli.reporting import Summaries
from opconform.cli.workload_replay import add_replay_commands
from opconform.errors import InputError
from opconform.files import require_output
from opconform.report import terminal
from opconform.report.terminal_timings import print_benchmarks
from opconform.results.machine import this_machine, usable_cores
from opconform.results.model import Results
from opconform.results.outcome import exit_status, withhold_from_wrong_kernels
from opconform.results.storage import merge, read_results, write_results
from opconform.runs import check_run as check
from opconform.runs.checkpoint import unfinished
from opconform.runs.pool import Pool
from opconform.runs.resuming import digests_of, still_valid
from opconform.runs.selection import Selection
from opconform.worker.process import Limits
from opconform.workloads.choosing import UserWorkloads
from opconform.workloads.cost import require_room
from opconform.workloads.task import Task

# The options that verdicts and timings depend on: by their parameters, and as a user knows them.
_DECISIVE = {
    "ops": "list of operators",
    "tags": "--tag",
    "dtypes": "--dtype",
    "storage": "--storage",
    "directions": "--direction",
    "backends": "--backend",
    "seed": "--seed",
    "precision": "--precision",
    "shard": "--shard",
}
_DECISIVE_FOR = {
    "check": {"profile": "--profile", "no_known": "--no-known"},
    "bench": {
        **{name: f"--{name}" for name in ("baseline", "rounds", "threads", "scale")},
        **{f"{name}s": f"--{name}" for name in ("workload", "pattern", "sweep")},
    },
}


class Command:
    """One invocation. `given` holds its options by name.

    With `twice`, a backend that is named twice runs twice. With `quiet`, the verdicts are not printed.
    """

    def __init__(self, given: dict[str, Any], out: Path, twice: bool = False, quiet: bool = False) -> None:
        self._given = given
        self._out = out
        self._twice = twice
        self._console = terminal.new_console()
        self._console.quiet = quiet
        self._selection = Selection(
            given["ops"], given["tags"], given["dtypes"], given["storage"], given["directions"]
        )
        if file := next((op for op in given["ops"] if op.lower().endswith(".py")), None):
            raise InputError(f"unknown operator '{file}'. Did you mean --backend {file}?")
        self._selection.operators()
        for backend in given["backends"]:
            locate(backend)
        require_output(out, ".json")
        self._summaries = Summaries(given.get("junit"), given.get("markdown"))
        self._summaries.require_room(out)
        self._own_tasks = self._selection.own_tasks(UserWorkloads(given["workload_files"], given["inputs"]))
        if not given["ops"]:
            named = dict.fromkeys(task.operator.name for task in self._own_tasks)
            self._selection = replace(self._selection, ops=tuple(named))
        self.results = Results()
        self._earlier = read_results(out) if given.get("resume") and out.is_file() else Results()
        if (
            self._earlier.runs
            and click.get_current_context().get_parameter_source("seed") is ParameterSource.DEFAULT
        ):
            given["seed"] = self._earlier.runs[0].seed

    @cached_property
    def _pool(self) -> Pool:
        limits = Limits(self._given["timeout"], self._given["memory_limit"] or Limits.memory_mib)
        if not self._given.get("scheduler"):
            return Pool(limits, self._given.get("jobs") or usable_cores())
        from opconform.runs.cluster import Cluster, connect

        client = click.get_current_context().with_resource(connect(self._given["scheduler"]))
        return Cluster(limits, client=client)

    @cached_property
    def _backends(self) -> Sequence[LoadedBackend | UnloadedBackend]:
        given, pool = self._given["backends"], self._pool
        load = partial(load_backends, limits=pool.limits, load=pool.load, precision=self._given["precision"])
        if not self._twice:
            return load(given)
        (first,) = load(given[:1])
        return [first, *load(given[1:], taken=[first.name])]

    @cached_property
    def _served(self) -> Selection:
        return self._selection if self._selection.ops else self._selection.for_backends(self._backends)

    @property
    def names(self) -> list[str]:
        return [one.name for one in self._backends]

    def _keep(self, results: Results, is_last: bool) -> None:
        self.results = merge([self.results, results])
        if is_last or not results.complete:
            write_results(self.results, self._out)
        else:
            self._keep_for_now(Results())

    def _keep_for_now(self, results: Results) -> None:
        """Timings that a resumed run has yet to take over stay in the file meanwhile."""
        if self._out.is_file() or not self._out.exists():  # A pipe takes only the last results.
            results = results.model_copy(deep=bool(results.benchmarks))
            withhold_from_wrong_kernels(results, self.results)
            whole = unfinished(merge([self.results, results]))
            if whole.runs[-1].command == "check":
                whole.runs += [run for run in self._earlier.runs if run.command == "bench"]
                whole.benchmarks = self._earlier.benchmarks
            write_results(whole, self._out)

    def _resumption(
        self, command: str, backends: Sequence[LoadedBackend | UnloadedBackend], listener: check.Listener
    ) -> dict[str, Any]:
        """The fields `digests` and `earlier` of a command's options."""
        options = {name: self._given.get(key) for key, name in (_DECISIVE | _DECISIVE_FOR[command]).items()}
        options["machine"] = command == "bench" and this_machine().host
        operators = self._served.operators()
        digests = digests_of(options, backends, self._given.get("known"), self._own_tasks, operators)
        return {"digests": digests, "earlier": still_valid(self._earlier, command, digests, listener.warning)}

    def check(self, is_last: bool = True) -> None:
        given = self._given
        self._served.paths()
        for task in self._own_tasks:
            require_room(task, backends=1)
        options = check.Options(
            seed=given["seed"],
            failures=given["failures"] or self._out.parent / "failures",
            selection=self._served,
            profile=PROFILES[given["profile"]],
            time_budget_s=given["time_budget"],
            fail_fast=given["fail_fast"],
            known=given["known"],
            ignore_known=given["no_known"],
            workloads=self._own_tasks,
            shard=given.get("shard"),
            pool=self._pool,
        )
        terminal.say(self._console, f"Checking with seed {options.seed}, profile {options.profile.name}")
        for sentence in self._served.passed_over(self._backends):
            terminal.say(self._console, sentence)
        with progress("checking") as listener:
            options = replace(options, **self._resumption("check", self._backends, listener))
            if not given.get("jobs") and not given.get("scheduler"):
                loaded = [one.description for one in self._backends if isinstance(one, LoadedBackend)]
                jobs = default_jobs(self._pool.processes, loaded, self._pool.limits.memory_mib)
                options = replace(options, pool=replace(self._pool, processes=jobs))
            results = check.run_check(self._backends, options, replace(listener, interim=self._keep_for_now))
        try:
            self._keep(results, is_last)
        finally:
            terminal.print_checks(self._console, results)

    def tasks(self, must_match: bool) -> list[Task]:
        """What a benchmark would time. All that can be refused is refused here, before any work."""
        given = self._given
        baseline = self._baseline_source()
        if (given["threads"] or 0) > usable_cores():
            raise InputError(f"--threads {given['threads']} is more than the {usable_cores()} cores here")
        variation = Variation(given["workloads"], given["scale"], given["patterns"], given["sweeps"])
        tasks = select_tasks(self._served, variation, self._own_tasks)
        if must_match and not tasks:
            wanted = "generated workload with a sparse input" if variation.sweeps else "workload"
            raise InputError(
                f"the selection matches no {wanted}; `opconform show OP` lists an operator's workloads"
            )
        for task in tasks:
            require_room(task, backends=len({*given["backends"], baseline.given}))
        return tasks

    def bench(self, tasks: Sequence[Task], least_rounds: int = Rounds.least) -> None:
        given = self._given
        limits = timing_limits(given["timeout"], given["memory_limit"])
        rounds = Rounds(given["rounds"], given["rounds"]) if given["rounds"] else Rounds(least_rounds)
        threads = given["threads"] or usable_cores()
        options = bench.Options(given["seed"], self._served, limits, rounds, threads, given.get("shard"))
        with progress("timing") as listener:
            baseline = self._baseline(limits)
            options = replace(options, **self._resumption("bench", [baseline, *self._backends], listener))
            listener = replace(listener, interim=self._keep_for_now)
            results = bench.run_bench(tasks, self._backends, baseline, options, listener)
        withhold_from_wrong_kernels(results, self.results)
        add_replay_commands(results, given)
        try:
            self._keep(results, is_last=True)
        finally:
            print_benchmarks(self._console, results)

    def _baseline_source(self) -> Source:
        """`--baseline` is written like `--backend`, or is the name that one of those gives itself."""
        wanted = self._given["baseline"]
        try:
            return locate(wanted)
        except InputError as error:
            if wanted not in self.names:
                raise InputError(
                    f"--baseline: {str(error).rstrip('.')}. This run has: {', '.join(self.names)}."
                ) from None
        return self._backends[self.names.index(wanted)].source

    def _baseline(self, limits: Limits) -> LoadedBackend:
        source = self._baseline_source()
        same = (one for one in self._backends if one.source.identity == source.identity)
        baseline = (
            next(same, None)
            or load_backends([source.given], limits, self.names, precision=self._given["precision"])[0]
        )
        if isinstance(baseline, UnloadedBackend):
            raise InputError(f"the baseline {baseline.name} does not load: {baseline.failure.reason}")
        return baseline

    def finish(self) -> int:
        strict = self._given.get("strict", False)
        terminal.print_shortfalls(self._console, self.results, strict)
        seconds = sum(run.seconds for run in self.results.runs)
        terminal.say(self._console, f"Results: {self._out} ({seconds:.1f} s)")
        self._summaries.write(self.results, strict=strict)
        return exit_status(self.results, strict)
