"""`opconform.benchmark`."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console

from opconform.backend.discovery import Source
from opconform.bench.contender import obstacle, timing_limits
from opconform.bench.run import Options, run_bench
from opconform.check.backends import LoadedBackend
from opconform.errors import InputError, Unavailable
from opconform.files import require_output
from opconform.judge.precision import Precision
from opconform.report.terminal_timings import print_benchmarks
from opconform.results.machine import usable_cores
from opconform.results.model import FAILING, Results
from opconform.results.storage import write_results
from opconform.runs.check_run import Listener
from opconform.testing.arguments import Function, name_of
from opconform.testing.example import Example
from opconform.testing.pair import Request, paired
from opconform.testing.results_file import operator_entries
from opconform.testing.shipping import loaded_here, timing_workers
from opconform.testing.single_backend import backend_serving, require_known_keywords
from opconform.testing.subject import Subject, subject_of
from opconform.worker.process import Limits
from opconform.workloads.cost import require_room

_REFERENCE = "reference"


@dataclass(frozen=True, repr=False)
class Timing:
    """The fields are of the kernel's forward pass. It prints as a table of everything that was timed."""

    median_s: float
    speedup: float
    """The reference's time over the kernel's, from the ratios within each round."""
    interval: tuple[float, float] | None
    """Of the speed-up, at 95% confidence."""
    verdict: str | None
    rows: tuple[dict[str, Any], ...]
    """One for each callable and direction, with the fields of a benchmark in a results file."""
    _results: Results

    def __repr__(self) -> str:
        return _table(self._results)


def benchmark(
    kernel: Function,
    reference: Function,
    *,
    example: Any,
    rivals: Mapping[str, Function] | Iterable[Function] = (),
    out: str | os.PathLike[str] | None = None,
    backward: bool | None = None,
    precision: str | None = None,
    atol: float = 0.0,
    rtol: float = 0.0,
    threads: int | None = None,
    seed: int = 0,
    timeout: float = Limits.timeout_s,
    **backend_options: Any,
) -> Timing:
    """Time a kernel and its rivals against the reference, on the example. Every timed result is judged.

    Raises AssertionError if the kernel is wrong. The other keywords, such as `ulps`, are `Backend`'s.
    """
    __tracebackhide__ = True
    require_known_keywords(benchmark, backend_options)
    callables = _named(kernel, reference, rivals)
    if threads is not None and not 1 <= threads <= usable_cores():
        raise InputError(f"threads is from 1 to {usable_cores()} here, not {threads}")
    if out is not None:
        require_output(Path(out), ".json")
    policy = Precision.named(precision or "strict", atol, rtol)
    # A plain function keeps the parameters that it closes over, so then none can be an input.
    plain = next((one for one in callables.values() if not hasattr(one, "named_parameters")), reference)
    sample = Example.of(example, reference, None)
    request = Request(
        plain, reference, None, sample, {}, None, None, None, "defined", True, backward, backend_options
    )
    limits, threads = timing_limits(timeout, None), threads or usable_cores()
    with subject_of(paired(request), policy, precision) as subject, np.errstate(all="ignore"):
        baseline, own, *others = backends = [
            loaded_here(subject, source) for source in _sources(subject, request, callables)
        ]
        tasks = subject.tasks()
        require_room(tasks[0], len(backends))
        _require_timed(own, obstacle(own, tasks[0].plan))
        caller = sys._getframe(1).f_globals.get("__name__", "")
        options = Options(seed, limits=limits, threads=threads, baseline_is_reference=True)
        workers = timing_workers(backends, limits, threads, caller)
        results = run_bench(tasks, [own, *others], baseline, options, Listener(), workers)
        results.operators = operator_entries(subject)
    if out is not None:
        write_results(results, Path(out))
    return _timing(results, own.name)


def _named(
    kernel: Function, reference: Function, rivals: Mapping[str, Function] | Iterable[Function]
) -> dict[str, Function]:
    """The reference comes first, and the kernel second."""
    listed = [rivals] if callable(rivals) else rivals
    others = listed.items() if isinstance(listed, Mapping) else ((name_of(one), one) for one in listed)
    own = name_of(kernel)
    named: dict[str, Function] = {}
    for name, one in [
        (_REFERENCE, reference),
        ("kernel" if own in ("", _REFERENCE) else own, kernel),
        *others,
    ]:
        if not callable(one):
            raise TypeError(f"only functions and modules can be timed, not {one!r}")
        named[name if name and name not in named else f"{name or 'rival'} {len(named)}"] = one
    return named


def _sources(subject: Subject, request: Request, callables: Mapping[str, Function]) -> Iterator[Source]:
    pair = subject.pair
    assert pair is not None
    own_library = {"arrays": "torch", "device": pair.options.get("device")} if pair.is_torch else {}
    for name, function in callables.items():
        options, own = own_library if name == _REFERENCE else pair.options, replace(request, kernel=function)
        if pair.torch_kernel and (pair.is_torch or name != _REFERENCE):
            from opconform.torch_references.pairing import timed_kernels

            forward, backward, prepares = timed_kernels(pair, own, options["arrays"])
        else:
            forward, backward, prepares = own.bound(function), None, False
        served = subject.served_by(forward, backward, prepares=prepares)
        yield Source(name, name, name=name, make=partial(backend_serving, name, options, served))


def _require_timed(backend: LoadedBackend, reason: str | None) -> None:
    if reason:
        raise (Unavailable if backend.description.emulated else InputError)(
            f"{backend.name} was not timed: {reason}"
        )


def _timing(results: Results, name: str) -> Timing:
    __tracebackhide__ = True
    if not results.complete:
        raise (
            KeyboardInterrupt
            if results.runs[0].stopped == "interrupted"
            else InputError(results.runs[0].stopped)
        )
    own = [row for row in results.benchmarks if row.backend == name]
    if any(row.status in FAILING for row in own) or not (own[0].median_s and own[0].speedup):
        raise AssertionError(f"{name} has no speed-up:\n\n{_table(results)}")
    rows = tuple(row.model_dump(mode="json") for row in results.benchmarks)
    return Timing(own[0].median_s, own[0].speedup, own[0].speedup_interval, own[0].verdict, rows, results)


def _table(results: Results) -> str:
    console = Console(color_system=None, soft_wrap=True, force_jupyter=False, width=200)
    with console.capture() as captured:
        print_benchmarks(console, results)
    return captured.get().rstrip()
