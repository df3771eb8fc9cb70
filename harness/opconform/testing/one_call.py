"""`opconform.assert_conforms`."""

import inspect
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, wraps
from typing import Any

import numpy as np
import psutil

from opconform.backend.claims import ClaimIndex
from opconform.backend.description import LoadFailure
from opconform.backend.discovery import Source
from opconform.backend.plugin import Backend, claimed_dtypes
from opconform.cases.case import Case
from opconform.cases.drawing.constraints import Constraints
from opconform.cases.outlines.dispatch_path import paths_of
from opconform.cases.profile import PROFILES
from opconform.cases.shrinking.edits import with_dtype
from opconform.check.backends import LoadedBackend, require_budgets
from opconform.check.job import jobs_for
from opconform.describing.manual import kernel_signature
from opconform.devices.triton_emulation.state import NOT_LAUNCHED
from opconform.errors import InputError, OperatorError, Unavailable, suggestion
from opconform.judge.precision import Precision
from opconform.report.notebook import drawn_error
from opconform.results.model import Check, Failure
from opconform.spec.catalog import Catalog, catalog
from opconform.spec.operator import Operator
from opconform.testing.evidence import Evidence
from opconform.testing.example import Example
from opconform.testing.findings import examine, failures_as_text
from opconform.testing.improvising import Sketch, improvised
from opconform.testing.progress import Progress
from opconform.testing.shipping import LocalWorker, ShippingExaminer
from opconform.worker.process import Limits

Kernel = Callable[..., Any]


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
    precision: str = "strict",
    atol: float = 0.0,
    rtol: float = 0.0,
    profile: str = "default",
    seed: int = 0,
    timeout: float = Limits.timeout_s,
    **backend_options: Any,
) -> Evidence:
    """Check a kernel against a NumPy function, or against an operator of the catalog, by its name.

    Raises AssertionError with a small counterexample. The other keywords, such as `arrays`, are `Backend`'s.
    """
    __tracebackhide__ = True
    if profile not in PROFILES:
        raise InputError(f"unknown profile '{profile}'.{suggestion(profile, PROFILES)}")
    if not callable(kernel):
        raise TypeError(f"the kernel must be a function, not {kernel!r}")
    policy, constraints, sample = Precision.named(precision, atol, rtol), Constraints(is_budgeted=True), None
    if example is not None:
        if not callable(reference):
            raise TypeError(
                "an example goes with a reference function. For an operator, use a workloads file"
            )
        sample = Example.of(example, reference, None if inputs is None else list(inputs))
        kernel, reference = sample.bound(kernel), sample.bound(reference)
        inputs = {name: sample.described(name, (inputs or {}).get(name)) for name in sample.arrays}
        policy = replace(policy, ordinary=max(policy.ordinary, sample.reach))
        constraints = replace(constraints, scales=sample.scales, fixed=sample.offsets)
    types = claimed_dtypes([sample.dtype if sample else "float32"] if dtypes is None else dtypes)
    if not types:
        raise InputError("dtypes is empty; name at least one, such as float32")
    stored = [storage] if isinstance(storage, str) else storage
    sketch = _sketch(reference, inputs, attrs, types, stored, when, non_finite)
    condition = sketch.condition if sketch else when
    with _operator(sketch or str(reference)) as (operator, specs):
        _require_fitting(kernel, operator, types)
        claim = {"dtypes": types, "when": condition, "contiguous": contiguous}
        name = getattr(kernel, "__name__", "").strip("<>") or "kernel"
        make = partial(_backend, name, backend_options, operator.name, stored or ["dense..."], claim, kernel)
        backend = replace(_loaded_backend(name, make, specs), precision=policy)
        examples = _example_cases(sample, operator, types, backend) if sample else ()
        paths = [
            (replace(path, condition=condition) if sketch else path, types)
            for path in paths_of(operator)
            if path.rule and backend.claimed(path, types[:1])
        ]
        jobs = jobs_for(
            backend,
            paths,
            PROFILES[profile],
            seed,
            constraints=constraints,
            is_inline=True,
            examples=examples,
        )
        caller = sys._getframe(1).f_globals.get("__name__", "")
        limits = Limits(timeout, large_case_mib=psutil.virtual_memory().total >> 21)
        with ShippingExaminer(backend, limits, caller) as examiner:
            checks, failures = examine(jobs, examiner, Progress(name))
    if complaint := _failed(failures, sketch) or _idle(checks, types, sketch):
        raise drawn_error(complaint, failures)
    if declining := next((check for check in checks if check.declined or check.reason == NOT_LAUNCHED), None):
        warnings.warn(f"{name} {declining.reason}", RuntimeWarning, stacklevel=2)
    evidence = Evidence.of(
        name, policy, [one for one in checks if (one.status, one.served) == ("pass", "native")]
    )
    if evidence.survivors:
        mutants = ", ".join(evidence.survivors)
        warnings.warn(
            f"{name} passes, but so would the reference when {mutants}", RuntimeWarning, stacklevel=2
        )
    return evidence


def _example_cases(
    example: Example, operator: Operator, dtypes: Sequence[str], backend: LoadedBackend
) -> tuple[Case, ...]:
    """The example itself, in each dtype."""
    attrs = {name: kind.draw[0] for name, kind in operator.spec.attributes.items()}
    own = Case(operator, tuple(np.array(x, order="C") for x in example.arrays.values()), attrs)
    cases = tuple(with_dtype(own, dtype) for dtype in dtypes)
    try:
        problem = cases[0].flaw() or (
            None if backend.claims.kernel(cases[0].plan) else "it is outside `when`"
        )
    except OperatorError as error:
        problem = str(error)
    if problem:
        raise InputError(f"the example is no valid call: {problem}")
    return cases


def _sketch(
    reference: Kernel | str,
    inputs: Mapping[str, Any] | None,
    attrs: Mapping[str, Any] | None,
    dtypes: Sequence[str],
    storage: Sequence[str] | None,
    when: str | None,
    non_finite: str,
) -> Sketch | None:
    if isinstance(reference, str):
        if inputs or attrs or non_finite != "defined":
            raise TypeError(
                f"the spec of {reference} settles inputs, attrs and non_finite; narrow it with `when`"
            )
        return None
    if not callable(reference) or not isinstance(inputs, Mapping) or not inputs:
        raise TypeError(
            'give an operator\'s name, or a function with inputs such as {"x": "n w", "weight": "w"}, '
            "or with an example"
        )
    if storage and len(storage) != len(inputs):
        raise TypeError(f"give one storage type for each of {', '.join(inputs)}")
    return Sketch(
        reference, inputs, attrs or {}, dtypes, storage or ["dense"] * len(inputs), when, non_finite
    )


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


def _backend(
    name: str, options: dict[str, Any], op: str, storage: Sequence[str], claim: dict[str, Any], kernel: Kernel
) -> Backend:
    @wraps(kernel, assigned=("__name__",), updated=())
    def returning_arrays(*inputs: Any, **attrs: Any) -> Any:
        """A full reduction gives a scalar in NumPy, and a float in numba."""
        result = kernel(*inputs, **attrs)
        if type(result) is float and isinstance(inputs[0], np.ndarray):
            return np.asarray(result, inputs[0].dtype)
        return np.asarray(result) if isinstance(result, np.generic) else result

    backend = Backend(name, **options)
    backend.kernel(op, *storage, **claim)(returning_arrays)
    return backend


def _loaded_backend(name: str, make: Callable[[], Backend], specs: Catalog) -> LoadedBackend:
    backend = make()
    loaded = LocalWorker(Source(name, name, make=lambda: backend), Limits()).load()
    if isinstance(loaded, LoadFailure):
        raise (Unavailable if loaded.status == "unavailable" else InputError)(loaded.reason)
    require_budgets(loaded.ulps)
    return LoadedBackend(name, Source(name, name, make=make), loaded, ClaimIndex(loaded.claims, specs))


def _failed(failures: Sequence[Failure], sketch: Sketch | None) -> str:
    for failure in failures:
        if (
            sketch
            and sketch.non_finite != "open"
            and failure.kind == "non-finite"
            and ".finite" in failure.condition
        ):
            failure.clues.append('If inputs are always finite, pass non_finite="open".')
        elif "strided" in failure.condition:
            failure.clues.append("If inputs are always contiguous, pass contiguous=True.")
    return failures_as_text(failures)


def _idle(checks: Sequence[Check], dtypes: Sequence[str], sketch: Sketch | None) -> str:
    for dtype in dtypes:
        own = [check for check in checks if check.dtype == dtype and check.served == "native"]
        if blind := next((check for check in own if check.blind), None):
            return f"nothing was checked in {dtype}: {blind.reason}"
        passed = [check for check in own if check.status == "pass"]
        if not passed:
            cause = next(
                (check.reason for check in own if check.reason), "no case fits the shapes and `when`"
            )
            return f"nothing was checked in {dtype}: {cause}"
        if sketch and not any(check.nontrivial for check in passed):
            return f"nothing was checked in {dtype}: returning zeros would have passed every case"
    return ""
