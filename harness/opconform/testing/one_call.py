"""`opconform.assert_conforms`."""

import inspect
import os
import sys
import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from opconform.backend.discovery import Source
from opconform.backend.plugin import claimed_dtypes
from opconform.cases.profile import PROFILES
from opconform.describing.manual import kernel_signature
from opconform.devices.triton_emulation.state import NOT_LAUNCHED
from opconform.errors import InputError, suggestion
from opconform.files import require_output
from opconform.judge.precision import Precision
from opconform.report.notebook import drawn_error
from opconform.results.machine import now, this_machine
from opconform.results.model import Run
from opconform.results.storage import write_results
from opconform.spec.catalog import catalog
from opconform.spec.operator import Operator
from opconform.testing.arguments import name_of
from opconform.testing.evidence import Evidence
from opconform.testing.example import Example
from opconform.testing.findings import examined
from opconform.testing.pair import Request, paired
from opconform.testing.results_file import check_results
from opconform.testing.shipping import examiner_for, loaded_here
from opconform.testing.single_backend import Kernel, backend_serving, require_known_keywords
from opconform.testing.subject import Subject, subject_of
from opconform.worker.process import Limits

_ONE_SHAPE = "Only the example's shapes were tried. Give `inputs` as well to vary them."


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
    out: str | os.PathLike[str] | None = None,
    **backend_options: Any,
) -> Evidence:
    """Check a kernel against a NumPy or torch function, a torch module, or an operator of the catalog.

    Raises AssertionError with a small counterexample. The other keywords, such as `arrays`, are `Backend`'s.
    """
    __tracebackhide__ = True
    if profile not in PROFILES:
        raise InputError(f"unknown profile '{profile}'.{suggestion(profile, PROFILES)}")
    require_known_keywords(assert_conforms, backend_options)
    if not callable(kernel):
        raise TypeError(f"the kernel must be a function, not {kernel!r}")
    if out is not None:
        require_output(Path(out), ".json")
    started, start = now(), time.monotonic()
    policy = Precision.named("strict" if precision is None else precision, atol, rtol)
    types = None if dtypes is None else claimed_dtypes(dtypes)
    if types == ():
        raise InputError("dtypes is empty; name at least one, such as float32")
    prepared: AbstractContextManager[Subject]
    stored, pair = [storage] if isinstance(storage, str) else storage, None
    if callable(reference):
        if not isinstance(inputs, Mapping | None):
            raise TypeError(f'inputs is a mapping such as {{"x": "n w", "weight": "w"}}, not {inputs!r}')
        sample = None if example is None else Example.of(example, reference, list(inputs) if inputs else None)
        words = inputs, sample, attrs or {}, types, stored, when, non_finite, contiguous, backward
        pair = paired(Request(kernel, reference, *words, backend_options))
        prepared = subject_of(pair, policy, precision)
    else:
        _require_plain_operator(reference, example, bool(inputs or attrs or backward), non_finite)
        op = catalog().operator(reference).name
        prepared = nullcontext(
            Subject(catalog(), op, types or ("float32",), policy, stored, when, contiguous)
        )
    name = name_of(kernel) or "kernel"
    with prepared as subject:
        own = pair.kernel if pair else kernel
        _require_fitting(own, subject.operators[0], subject.dtypes)
        served = subject.served_by(own, pair.backward_kernel if pair else None)
        make = partial(backend_serving, name, pair.options if pair else backend_options, served)
        backend = loaded_here(subject, Source(name, name, make=make))
        stages = [subject.jobs(backend, one, PROFILES[profile], seed) for one in subject.operators]
        caller = sys._getframe(1).f_globals.get("__name__", "")
        limits = Limits(timeout, large_case_mib=psutil.virtual_memory().total >> 21)
        with examiner_for(backend, limits, caller) as examiner:
            checks, failures, complaint = examined(stages, examiner, subject)
        if out is not None:
            run = Run(command="check", started=started, seed=seed, profile=profile, machine=this_machine())
            run.seconds = round(time.monotonic() - start, 2)
            write_results(check_results(run, subject, backend, checks, failures, complaint), Path(out))
    if complaint:
        raise drawn_error(complaint, failures)
    if declining := next((check for check in checks if check.declined or check.reason == NOT_LAUNCHED), None):
        warnings.warn(f"{name} {declining.reason}", RuntimeWarning, stacklevel=2)
    passed = [one for one in checks if (one.status, one.served) == ("pass", "native")]
    notes = [*(pair.notes if pair else ()), *[_ONE_SHAPE] * (example is not None and not inputs)]
    evidence = Evidence.of(name, subject.precision, passed, notes)
    if evidence.survivors:
        mutants = ", ".join(evidence.survivors)
        warnings.warn(
            f"{name} passes, but so would the reference when {mutants}", RuntimeWarning, stacklevel=2
        )
    return evidence


def _require_plain_operator(reference: Any, example: Any, is_described: bool, non_finite: str) -> None:
    if not isinstance(reference, str):
        raise TypeError(f"the reference is a function or an operator's name, not {reference!r}")
    if example is not None:
        raise TypeError("an example goes with a reference function. For an operator, use a workloads file")
    if is_described or non_finite != "defined":
        raise TypeError(
            f"the spec of {reference} settles inputs, attrs, backward and non_finite; narrow it with `when`"
        )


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
