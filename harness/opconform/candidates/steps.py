"""The steps from a candidate's file to its verdict, which operators and problems share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from opconform.backend.description import Description, LoadFailure
from opconform.backend.discovery import Source
from opconform.candidates.line import Line
from opconform.cases.profile import Profile
from opconform.check.backends import LoadedBackend
from opconform.check.case_cache import CaseCache
from opconform.check.examiner import HUGE, TILED, Examiner
from opconform.check.job import unreached_kernels
from opconform.errors import InputError
from opconform.judge.precision import Precision
from opconform.results.model import Check, Failure
from opconform.worker.conditions import CHECKING
from opconform.worker.process import Limits, Worker

_CACHE_BYTES = 2 << 30


@dataclass(frozen=True)
class Options:
    profile: Profile
    precision: str | None
    atol: float
    rtol: float
    seed: int
    timeout_s: float
    memory_mib: int | None
    baseline: str | None
    """None if nothing is to be timed."""


class FileJudge(ABC):
    """Cases and oracles are made once, and every candidate gets the same."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.precision = Precision.named(options.precision or "strict", options.atol, options.rtol)
        self.limits = Limits(options.timeout_s, options.memory_mib or Limits.memory_mib)
        self.cache = CaseCache(_CACHE_BYTES)

    def line_for(self, candidate: str) -> Line:
        return Line(
            candidate, self.options.seed, self.precision.name, self.precision.atol, self.precision.rtol
        )

    def check(self, line: Line) -> LoadedBackend | None:
        """Load and check the candidate. It returns the backend if that passed."""
        try:
            source = self.source(line.candidate)
        except InputError as error:
            line.end("fail", str(error))
            return None
        with self.worker(source) as worker:
            loaded = worker.load(source)
            if isinstance(loaded, LoadFailure):
                line.end("fail" if loaded.status == "usage" else loaded.status, loaded.reason)
                return None
            line.stage = "claim"
            try:
                backend = self.backend(source, loaded)
            except InputError as error:
                line.end("fail", str(error))
                return None
            self.examine(Examiner(backend, self.limits, self.cache, worker), worker, line)
        return backend if line.verdict == "pass" else None

    def worker(self, source: Source) -> Worker:
        return Worker(source, self.limits, CHECKING)

    @abstractmethod
    def source(self, candidate: str) -> Source: ...

    @abstractmethod
    def backend(self, source: Source, loaded: Description) -> LoadedBackend: ...

    @abstractmethod
    def examine(self, examiner: Examiner, worker: Worker, line: Line) -> None:
        """Check the candidate up to its first failure, and enter the outcome."""

    @abstractmethod
    def time(self, backend: LoadedBackend, line: Line) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


def enter(line: Line, backend: LoadedBackend, found: Sequence[Check], failure: Failure | None) -> None:
    checks, missed = [one for one in found if one.served == "native"], unreached_kernels(found)
    line.enter_checks(checks)
    line.flush_to_zero = backend.description.flush_to_zero
    if failure:
        line.stage = "check"
        line.enter_failure(failure)
    elif missed or not checks:
        names = ", ".join(backend.description.claims[number].function for number in sorted(missed))
        line.end(
            "unsupported",
            f"no case came to its kernel {names}" if missed else "it has no kernel for these calls",
        )
    elif short := next((one for one in checks if one.status != "pass" or _declined_by_choice(one)), None):
        line.stage = "check"
        line.end("unsupported", f"{short.op} {short.reason}")


def _declined_by_choice(check: Check) -> bool:
    """Whether the kernel declined a case for another reason than a huge shape's size."""
    return check.declined > 0 and HUGE not in str(check.reason) and TILED not in str(check.reason)
