"""`opconform.assert_conforms`."""

import inspect
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import psutil

from opconform.backend.claims import ClaimIndex
from opconform.backend.description import LoadFailure
from opconform.backend.discovery import Source
from opconform.backend.plugin import Backend, claimed_dtypes
from opconform.cases.case import Case
from opconform.cases.drawing.constraints import Constraints
from opconform.cases.outlines.dispatch_path import paths_of
from opconform.cases.profile import PROFILES, Profile
from opconform.check.backends import LoadedBackend, require_budgets
from opconform.check.examiner import Examiner
from opconform.check.job import Job, jobs_for
from opconform.describing.manual import kernel_signature
from opconform.devices.triton_emulation.state import NOT_LAUNCHED
from opconform.errors import InputError, Unavailable, suggestion
from opconform.judge.precision import Precision
from opconform.report.notebook import drawn_error
from opconform.results.model import Check
from opconform.spec.catalog import Catalog, catalog
from opconform.spec.operator import BACKWARD, Operator
from opconform.testing.arguments import name_of
from opconform.testing.complaints import Variety, failed, idle, without_input
from opconform.testing.evidence import Evidence
from opconform.testing.example import Example
from opconform.testing.example_cases import example_cases
from opconform.testing.findings import examine
from opconform.testing.improvising import Sketch, improvised
from opconform.testing.pair import Pair, Request, paired
from opconform.testing.progress import Progress
from opconform.testing.shipping import LocalWorker, ShippingExaminer
from opconform.testing.single_backend import Kernel, ServedOperator, backend_serving
from opconform.worker.process import Limits


def assert_conforms(
    kernel: Kernel,
    reference: Kernel | str,
    *,
    inputs: Mapping[str, Any] | None = None,
    example: Any = None,
    attrs: Mapping[str, Any] | None = None,
    dtypes: Iterable[Any] | None = None,
    storage: Sequence[str] | None = None,
    when: str | None = None,
    contiguous: bool = False,
    non_finite: str = "defined",
    backward: bool | None = None,
    precision: str | None = None,
    atol: float = 0.0,
    rtol: float = 0.0,
    profile: str = "default",
    seed: int = 0,
    timeout: float = Limits.timeout_s,
    **backend_options: Any,
) -> Evidence:
    """Check a kernel against a NumPy or torch function, a torch module, or an operator of the catalog.

    Raises AssertionError with a small counterexample. The other keywords, such as `arrays`, are `Backend`'s.
    """
    __tracebackhide__ = True
    if profile not in PROFILES:
        raise InputError(f"unknown profile '{profile}'.{suggestion(profile, PROFILES)}")
    _require_known_keywords(backend_options)
    if not callable(kernel):
        raise TypeError(f"the kernel must be a function, not {kernel!r}")
    policy = Precision.named("strict" if precision is None else precision, atol, rtol)
    types = None if dtypes is None else claimed_dtypes(dtypes)
    if types == ():
        raise InputError("dtypes is empty; name at least one, such as float32")
    stored, pair = [storage] if isinstance(storage, str) else storage, None
    if callable(reference):
        if not isinstance(inputs, Mapping | None):
            raise TypeError(f'inputs is a mapping such as {{"x": "n w", "weight": "w"}}, not {inputs!r}')
        sample = None if example is None else Example.of(example, reference, list(inputs) if inputs else None)
        words = inputs, sample, attrs or {}, types, stored, when, non_finite, contiguous, backward
        pair = paired(Request(kernel, reference, *words, backend_options))
        types, when, contiguous = tuple(pair.sketch.dtypes), pair.sketch.condition, pair.contiguous
        policy = _policy_for(pair, policy, precision)
    else:
        _require_plain_operator(reference, example, bool(inputs or attrs or backward), non_finite)
    types, name = types or ("float32",), name_of(kernel) or "kernel"
    with _operator(pair.sketch if pair else str(reference)) as (operator, specs):
        own = pair.kernel if pair else kernel
        _require_fitting(own, operator, types)
        narrowed = {"dtypes": types, "when": when, "contiguous": contiguous}
        claims = [ServedOperator(operator.name, own, stored or ["dense..."], narrowed)]
        if pair and pair.backward_kernel:
            # Whatever the inputs are like, autograd hands on gradients in any layout.
            loose = narrowed | {"contiguous": False}
            claims.append(ServedOperator(operator.name + BACKWARD, pair.backward_kernel, ["dense..."], loose))
        make = partial(backend_serving, name, pair.options if pair else backend_options, claims)
        backend = replace(_loaded_backend(name, make, specs), precision=policy)
        stages = [
            _jobs(backend, specs.operator(one.op), types, pair, PROFILES[profile], seed) for one in claims
        ]
        caller = sys._getframe(1).f_globals.get("__name__", "")
        limits = Limits(timeout, large_case_mib=psutil.virtual_memory().total >> 21)
        with ShippingExaminer(backend, limits, caller) as examiner:
            checks, complaint = _examined(stages, examiner, types, pair)
    if complaint:
        raise complaint
    if declining := next((check for check in checks if check.declined or check.reason == NOT_LAUNCHED), None):
        warnings.warn(f"{name} {declining.reason}", RuntimeWarning, stacklevel=2)
    passed = [one for one in checks if (one.status, one.served) == ("pass", "native")]
    evidence = Evidence.of(name, policy, passed, pair.notes if pair else ())
    if evidence.survivors:
        mutants = ", ".join(evidence.survivors)
        warnings.warn(
            f"{name} passes, but so would the reference when {mutants}", RuntimeWarning, stacklevel=2
        )
    return evidence


def _require_known_keywords(keywords: Iterable[str]) -> None:
    known = [*inspect.signature(assert_conforms).parameters, *inspect.signature(Backend).parameters]
    for keyword in keywords:
        if keyword not in known:
            raise TypeError(f"assert_conforms has no argument '{keyword}'.{suggestion(keyword, known)}")


def _require_plain_operator(reference: Any, example: Any, is_described: bool, non_finite: str) -> None:
    if not isinstance(reference, str):
        raise TypeError(f"the reference is a function or an operator's name, not {reference!r}")
    if example is not None:
        raise TypeError("an example goes with a reference function. For an operator, use a workloads file")
    if is_described or non_finite != "defined":
        raise TypeError(
            f"the spec of {reference} settles inputs, attrs, backward and non_finite; narrow it with `when`"
        )


def _policy_for(pair: Pair, policy: Precision, name: str | None) -> Precision:
    """With a torch reference a kernel may round where eager torch would, unless the caller says strict."""
    if pair.rounds_steps and "strict" not in (name or ""):
        policy = replace(policy, stepwise=True)
    return replace(policy, ordinary=max(policy.ordinary, pair.example.reach)) if pair.example else policy


def _jobs(
    backend: LoadedBackend,
    operator: Operator,
    dtypes: tuple[str, ...],
    pair: Pair | None,
    profile: Profile,
    seed: int,
) -> list[Job]:
    example = pair.example if pair else None
    constraints = Constraints(is_budgeted=True, accepts=pair.accepts if pair else None)
    if example:
        constraints = replace(constraints, scales=example.scales, fixed=example.offsets)
    paths = [
        (replace(path, condition=pair.sketch.condition) if pair else path, dtypes)
        for path in paths_of(operator)
        if path.rule and backend.claimed(path, dtypes[:1])
    ]
    examples = example_cases(example, operator, dtypes, backend) if example else ()
    return jobs_for(backend, paths, profile, seed, constraints=constraints, is_inline=True, examples=examples)


def _examined(
    stages: Sequence[Sequence[Job]], examiner: Examiner, dtypes: Sequence[str], pair: Pair | None
) -> tuple[list[Check], AssertionError | None]:
    """The checks, and what is wrong. The backward pass is only tried once the forward pass is right."""
    progress, variety = (
        Progress(examiner.backend.name),
        Variety(examiner, watches=bool(pair and pair.is_torch)),
    )

    def watch(label: str, case: Case) -> None:
        progress(label, case)
        variety.look_at(case)

    every: list[Check] = []
    for jobs in stages:
        checks, failures = examine(jobs, examiner, watch, pair.program if pair else None)
        for name in pair.unused if pair else ():
            without_input(name, checks, failures)
        every += checks
        sketch = pair.sketch if pair else None
        if complaint := failed(failures, sketch) or variety.complaint or idle(checks, dtypes, sketch):
            return every, drawn_error(complaint, failures)
        variety.watches = False
    return every, None


@contextmanager
def _operator(given: Sketch | str) -> Iterator[tuple[Operator, Catalog]]:
    if isinstance(given, str):
        yield catalog().operator(given), catalog()
        return
    with improvised(given) as spec:
        specs = Catalog([spec])
        yield specs.operator(spec.name), specs


def _require_fitting(kernel: Kernel, operator: Operator, dtypes: Sequence[str]) -> None:
    if foreign := set(dtypes) - set(operator.dtypes):
        found = ", ".join(sorted(foreign))
        raise InputError(f"the dtypes of {operator.name} are {', '.join(operator.dtypes)}, not {found}")
    try:
        signature = inspect.signature(kernel)
    except ValueError:  # A built-in function may have no signature.
        return
    unused = {operator.block_attribute} - set(signature.parameters)
    keywords = [name for name in operator.spec.attributes if name not in unused]
    keywords += ["wrt"] * operator.is_backward
    keywords += ["out", "req"] * ("req" in signature.parameters)
    try:
        signature.bind(*operator.inputs, **dict.fromkeys(keywords))
    except TypeError as error:
        if operator.template is None:
            raise TypeError(f"the kernel does not fit: {error}. Write {kernel_signature(operator)}") from None


def _loaded_backend(name: str, make: Callable[[], Backend], specs: Catalog) -> LoadedBackend:
    backend = make()
    loaded = LocalWorker(Source(name, name, make=lambda: backend), Limits()).load()
    if isinstance(loaded, LoadFailure):
        raise (Unavailable if loaded.status == "unavailable" else InputError)(loaded.reason)
    require_budgets(loaded.ulps)
    return LoadedBackend(name, Source(name, name, make=make), loaded, ClaimIndex(loaded.claims, specs))
