"""The tests behind the pytest plug-in."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import pytest

from opconform.backend.hosting import UploadedCall
from opconform.backend.invocation import Invocation, KernelCall
from opconform.backend.locating import named_backends
from opconform.backend.observation import Observation
from opconform.bench.tasks import Variation, select_tasks
from opconform.bench.variants import Variant
from opconform.calling.dispatch import backend_here
from opconform.cases.outlines.dispatch_path import DispatchPath
from opconform.cases.profile import PROFILES
from opconform.check.backends import LoadedBackend, UnloadedBackend, load_backends
from opconform.check.examiner import Examiner
from opconform.check.job import jobs_for
from opconform.check.known_cases import still_failing
from opconform.errors import InputError, suggestion
from opconform.judge.observation import judge_observation
from opconform.known.entries import KnownFailure, read_known
from opconform.results.model import Check, Failure, Results
from opconform.results.unchecked import unchecked
from opconform.runs import saved
from opconform.runs.selection import OPTIONS, Selection
from opconform.spec.catalog import catalog
from opconform.spec.settings import settings
from opconform.spec.sources import add_specs
from opconform.testing.complaints import failures_as_text
from opconform.testing.findings import examine
from opconform.worker.process import Limits
from opconform.workloads.task import Task

_PREPARED_ROUNDS = 25


class Suite:
    """What the tests of one pytest process share: each backend is asked once, and its worker is kept."""

    def __init__(self, seed: int | None, profile: str | None, failures: Path | None) -> None:
        project = settings()
        self.seed = (project.seed or 0) if seed is None else seed
        self._profile = PROFILES[profile or project.profile or "default"]
        self._limits = Limits(project.timeout or Limits.timeout_s, project.memory_limit or Limits.memory_mib)
        self._failures = failures
        self._examiner: Examiner | None = None
        self._loaded = cache(
            lambda given: load_backends([given], self._limits, precision=project.precision or "strict")[0]
        )
        self._known = cache(lambda path: read_known(Path(path), catalog()) if path else [])

    def close(self) -> None:
        if self._examiner:
            self._examiner.close()

    def rules(self, backends: Sequence[Any], options: Mapping[str, Any], near: Sequence[Path]) -> list[Any]:
        selection, tests = _selection(options, near), list[RuleTest | AbsentTest]()
        for one in self._backends(backends, near):
            tests += (
                [AbsentTest(one.name, one)]
                if isinstance(one, UnloadedBackend)
                else self._rules(one, selection)
            )
        return tests

    def _rules(self, backend: LoadedBackend, selection: Selection) -> list["RuleTest"]:
        served = {
            path: claimed
            for path, dtypes in selection.for_backends([backend]).paths()
            if path.rule and (claimed := backend.claimed(path, dtypes)) and path.is_reachable()
        }
        _require_kernels(backend, selection, [path.operator.name for path in served])
        names = {path: "-".join([backend.name, path.operator.name, *_arguments(path)]) for path in served}
        counts = Counter(names.values())
        return [
            RuleTest(
                name + f"-rule{path.rule_number}" * (counts[name] > 1), self, backend, path, served[path]
            )
            for path, name in names.items()
        ]

    def workloads(
        self, backends: Sequence[Any], options: Mapping[str, Any], near: Sequence[Path]
    ) -> list[Any]:
        selection, found = _selection(options, near), self._backends(backends, near)
        # Backends take turns on a workload, so that its tensors are made once.
        tests = [
            WorkloadTest(f"{one.name}-{task.plan.operator.name}-{task.name}", one, task, self.seed)
            for task in select_tasks(selection.for_backends(found), Variation())
            for one in found
            if isinstance(one, LoadedBackend) and one.claims.kernel(task.plan, ["write"])
        ]
        for one in found:
            if isinstance(one, LoadedBackend) and not any(test.backend is one for test in tests):
                raise InputError(f"{one.name} has a kernel for none of the selected workloads")
        return [*tests, *(AbsentTest(one.name, one) for one in found if isinstance(one, UnloadedBackend))]

    def _backends(
        self, backends: Sequence[Any], near: Sequence[Path]
    ) -> list[LoadedBackend | UnloadedBackend]:
        return [self._loaded(_located(str(given), near)) for given in backends]

    def run(
        self, backend: LoadedBackend, path: DispatchPath, dtypes: tuple[str, ...]
    ) -> tuple[list[Check], list[Failure]]:
        if self._examiner is None or self._examiner.backend is not backend:
            self.close()
            self._examiner = Examiner(backend, self._limits)
        listed: list[KnownFailure] = self._known(backend.description.known_failures)
        concerning = [entry for entry in listed if entry.concerns(path.operator.name, path.storage)]
        kind_of_failure = self._examiner.apart.kind_of_failure
        known = still_failing(concerning, lambda cases: list(map(kind_of_failure, cases)))
        jobs = jobs_for(backend, [(path, dtypes)], self._profile, self.seed, known=known)
        checks, failures = examine(jobs, self._examiner)
        vars(path).pop("outlines", None)
        for failure in failures if self._failures else ():
            saved.save(failure, Path(str(self._failures)), backend.source.given)
        return checks, failures


@dataclass
class RuleTest:
    name: str
    suite: Suite
    backend: LoadedBackend
    path: DispatchPath
    dtypes: tuple[str, ...]
    has_run: bool = False

    def check(self) -> None:
        self.has_run = True
        checks, failures = self.suite.run(self.backend, self.path, self.dtypes)
        if failures:
            pytest.fail(failures_as_text(failures), pytrace=False)
        if known := next((check for check in checks if check.status == "known"), None):
            pytest.xfail(f"a known failure: {known.reason}")
        if not any(check.cases or check.declined for check in checks) and any(
            check.excused for check in checks
        ):
            pytest.skip("the backend's conventions leave out every case")
        if sentences := unchecked(Results(checks=checks)):
            pytest.fail("\n".join(sentences), pytrace=False)


@dataclass
class WorkloadTest:
    name: str
    backend: LoadedBackend
    task: Task
    seed: int
    has_run: bool = False

    def time(self, benchmark: Any) -> None:
        """The kernel alone, in this process, as pytest-benchmark needs. Its last result is judged too."""
        self.has_run = True
        if self.backend.description.emulated:
            pytest.skip("an emulated backend is never timed")
        if (backend := backend_here(self.backend.source.given)) is None:
            pytest.skip(f"{self.backend.name} runs in a process of its own; time it with `opconform bench`")
        case = _first_variant(self.task, self.seed).case
        claim, requests = (
            self.backend.claims.kernel(case.plan, ["write"]),
            [to.request for to in case.outputs],
        )
        assert claim is not None
        call = Invocation(
            claim,
            case.inputs,
            case.plan.attrs,
            tuple(requests),
            case.operator.returns_tuple,
            case.plan.result_dtypes,
        )
        uploaded = UploadedCall(backend, call, (None,) * len(requests))

        def prepare() -> tuple[tuple[KernelCall], dict[str, Any]]:
            prepared = uploaded.prepare()
            backend.device.synchronize()
            return (prepared,), {}

        def run(prepared: KernelCall) -> tuple[KernelCall, Any]:
            returned = prepared.run()
            backend.device.synchronize()
            return prepared, returned

        # A wrong kernel gets no figure, and the first call may compile.
        self._require_right(uploaded, *run(uploaded.prepare()))
        benchmark.group = benchmark.group or self.task.title
        if claim.prepares:  # What was prepared may serve only once.
            last = benchmark.pedantic(run, setup=prepare, rounds=_PREPARED_ROUNDS)
        else:
            last = benchmark(run, *prepare()[0])
        self._require_right(uploaded, *last)

    def _require_right(self, uploaded: UploadedCall, prepared: KernelCall, returned: Any) -> None:
        first, outputs = _first_variant(self.task, self.seed), uploaded.download(prepared.outputs(returned))
        case, oracle = first.case, first.oracle(self.backend.allowances_for(first.case))
        requests, nowhere = [to.request for to in case.outputs], (None,) * len(outputs)
        verdict = judge_observation(
            oracle, Observation([outputs]), requests, nowhere, self.backend.leeway(case)
        )
        if verdict.status != "pass":
            pytest.fail(f"{self.backend.name} · {self.task.title}: {verdict.message}", pytrace=False)


@dataclass
class AbsentTest:
    """It stands for all the tests of a backend that does not load."""

    name: str
    backend: UnloadedBackend
    has_run: bool = False

    def check(self, *_: object) -> None:
        self.has_run = True
        if self.backend.status == "unavailable":
            pytest.skip(f"{self.name} is unavailable: {self.backend.failure.reason}")
        pytest.fail(f"{self.name}: {self.backend.failure.reason}", pytrace=False)

    time = check


@lru_cache(maxsize=1)
def _first_variant(task: Task, seed: int) -> Variant:
    return Variant(task, seed)


def _arguments(path: DispatchPath) -> list[str]:
    operator = path.operator
    storage = [stype or "none" for stype in operator.with_gaps(path.storage)]
    return [*storage, *[f"parts{operator.parts}"] * bool(operator.parts)]


def _selection(options: Mapping[str, Any], near: Sequence[Path]) -> Selection:
    known = [*OPTIONS, "specs"]
    lists = {key: [value] if isinstance(value, str | Path) else value for key, value in options.items()}
    for key in lists:
        if key not in known:
            raise InputError(f"the marker has no option '{key}'.{suggestion(key, known)}")
    add_specs(*(_nearest(str(directory), near) for directory in lists.pop("specs", ())))
    return Selection(*(tuple(map(str, lists.get(key, ()))) for key in OPTIONS))  # type: ignore[arg-type]


def _nearest(path: str, near: Sequence[Path]) -> str:
    return next((str(directory / path) for directory in near if (directory / path).exists()), path)


def _located(given: str, near: Sequence[Path]) -> str:
    """A file is found from the test's directory or the project's, wherever pytest was started."""
    file, dot, attribute = given.rpartition(".py")
    is_file = dot and attribute[:1] in ("", ":") and given not in named_backends()
    return _nearest(file + dot, near) + attribute if is_file else given


def _require_kernels(backend: LoadedBackend, selection: Selection, served: Sequence[str]) -> None:
    """An operator that is asked for by name must not vanish from the tests."""
    for name in selection.ops:
        if not any(operator.name in served for operator in catalog().select([name])):
            raise InputError(f"{backend.name} has no kernel for {name} in the selection")
    if not served:
        raise InputError(f"{backend.name} has no kernel in the selection")
