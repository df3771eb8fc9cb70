"""The backends of a run, each asked once what it claims."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

from opconform.backend.claims import ClaimIndex
from opconform.backend.conventions import ROUNDINGS, Convention
from opconform.backend.description import Description, LoadFailure
from opconform.backend.discovery import Source
from opconform.backend.locating import locate
from opconform.cases.case import Case
from opconform.cases.facts import TENSOR_FIELDS, fact_names, holds_for
from opconform.cases.outlines.dispatch_path import DispatchPath
from opconform.errors import InputError, suggestion
from opconform.judge.bounds import LIBRARY_ULPS, Allowances
from opconform.judge.precision import Precision
from opconform.results.model import BackendEntry, ConventionEntry
from opconform.spec.catalog import Catalog, catalog, namespace_of
from opconform.spec.expression import check_names
from opconform.spec.plan import Plan
from opconform.tensors.distant import has_room
from opconform.tensors.dtypes import is_narrow
from opconform.tensors.memory import LAYOUTS
from opconform.worker.process import Limits, Worker

_MOST_READ = 3


@dataclass(frozen=True, eq=False)
class LoadedBackend:
    """A backend that has loaded in a worker, with what it claims."""

    name: str
    source: Source
    description: Description
    claims: ClaimIndex
    precision: Precision = field(default_factory=Precision)

    @property
    def allowances(self) -> Allowances:
        about = self.description
        return Allowances(about.flush_to_zero, tuple(sorted(about.ulps.items())), self.precision)

    def allowances_for(self, case: Case) -> Allowances:
        """The caller's precision, loosened where a convention declares how a narrow type is rounded."""
        declared = {leeway for one in self.leeway(case) for leeway in one.allows} & set(ROUNDINGS)
        if not declared:
            return self.allowances
        narrow_sums = self.precision.narrow_sums or "narrow-sums" in declared
        return replace(
            self.allowances, precision=replace(self.precision, stepwise=True, narrow_sums=narrow_sums)
        )

    @property
    def layouts(self) -> list[str]:
        """The memory layouts that its arrays can have."""
        about = self.description
        if about.immutable:
            return ["contiguous"]
        lacking = ["reversed"] * (not about.negative_strides) + ["broadcast"] * (not about.on_host)
        lacking += ["distant"] * (about.emulated or not (about.on_host and has_room()))
        return [layout for layout in LAYOUTS if layout not in lacking]

    def claimed(self, path: DispatchPath, dtypes: Sequence[str]) -> tuple[str, ...]:
        """The dtypes, among these, in which it has a kernel of its own on this path."""
        return tuple(
            one for one in dtypes if self.claims.for_rule(path.operator, path.storage, one, path.rule)
        )

    def can_hold(self, plan: Plan) -> bool:
        tensors = (*plan.inputs, *plan.outputs)
        return all(info.dtype not in self.description.lacking_dtypes for info in tensors if info)

    def leeway(self, case: Case) -> list[Convention]:
        """The conventions that loosen the verdict on this call's result."""
        idle = self.precision.name.split("+") if is_narrow(case.plan.dtype) else ROUNDINGS
        return _applying([one for one in self.description.conventions if set(one.allows) - set(idle)], case)

    def excuse(self, case: Case) -> Convention | None:
        """The convention by which this call means something else here, so that it is not made."""
        excuses = [one for one in self.description.conventions if one.when and not one.allows]
        return next(iter(_applying(excuses, case)), None)

    def entry(self) -> BackendEntry:
        about = self.description
        return BackendEntry(
            name=self.name,
            source=self.source.given,
            device=about.device,
            emulated=about.emulated,
            flush_to_zero=about.flush_to_zero,
            ulps=about.ulps,
            precision=self.precision.name,
            versions=about.versions,
            conventions=[ConventionEntry(**vars(convention)) for convention in about.conventions],
        )


@dataclass(frozen=True, eq=False)
class UnloadedBackend:
    """A backend that failed to load, with the reason."""

    name: str
    source: Source
    failure: LoadFailure

    @property
    def status(self) -> Literal["unavailable", "fail", "crash", "timeout"]:
        assert self.failure.status != "usage"
        return self.failure.status

    def entry(self) -> BackendEntry:
        return BackendEntry(
            name=self.name, source=self.source.given, available=False, reason=self.failure.reason
        )


def load_once(source: Source, limits: Limits) -> Description | LoadFailure:
    with Worker(source, limits) as worker:
        return worker.load()


def load_backends(
    backends: Sequence[str],
    limits: Limits,
    taken: Sequence[str] = (),
    load: Callable[[Source], Description | LoadFailure] | None = None,
    precision: str = "strict",
) -> list[LoadedBackend | UnloadedBackend]:
    """Two backends that give themselves one name are told apart by where they come from."""
    policy = Precision.named(precision)
    sources = {source.identity: source for source in map(locate, backends)}
    found: dict[str, LoadedBackend | UnloadedBackend] = {}
    for source in sources.values():
        one = backend_of(source, load(source) if load else load_once(source, limits))
        one = replace(one, precision=policy) if isinstance(one, LoadedBackend) else one
        if one.name in found or one.name in taken:
            one = replace(one, name=f"{one.name} ({source.given})")
        found[one.name] = one
    return list(found.values())


def backend_of(source: Source, loaded: Description | LoadFailure) -> LoadedBackend | UnloadedBackend:
    if isinstance(loaded, LoadFailure):
        if loaded.status == "usage":
            raise InputError(loaded.reason)
        return UnloadedBackend(source.label, source, loaded)
    try:
        require_budgets(loaded.ulps)
        require_usable(loaded.conventions, catalog())
        return LoadedBackend(source.name or loaded.name, source, loaded, ClaimIndex(loaded.claims, catalog()))
    except InputError as error:
        raise InputError(f"{source.given}: {error}") from None


def require_budgets(ulps: Mapping[str, float]) -> None:
    for function, budget in ulps.items():
        if function not in LIBRARY_ULPS:
            raise InputError(
                f"ulps names an unknown function '{function}'.{suggestion(function, LIBRARY_ULPS)}"
            )
        if not 0 <= budget <= 2**16:
            raise InputError(f"the ulp budget of {function} must be from 0 to {2**16}, not {budget}")


_concerns = cache(Convention.concerns)


def _applying(conventions: Sequence[Convention], case: Case) -> list[Convention]:
    return [
        one
        for one in conventions
        if _concerns(one, case.operator.name) and (one.when is None or holds_for(one.when, case))
    ]


def require_usable(conventions: Sequence[Convention], catalog: Catalog) -> None:
    for convention in conventions:
        try:
            for pattern in convention.ops:
                if not (names := catalog.matching(pattern)):
                    raise InputError(f"'{pattern}' names no operator.{suggestion(pattern, catalog.names)}")
                # A namespace is read only where it is named, and a wide pattern is tried on a few.
                named = [name for name in names if namespace_of(name) and namespace_of(pattern)][:_MOST_READ]
                for name in (
                    (*named, *(one for one in names if not namespace_of(one))) if convention.when else ()
                ):
                    check_names(str(convention.when), fact_names(catalog.operator(name)), TENSOR_FIELDS)
        except InputError as error:
            raise InputError(f"the convention '{convention.reason}': {error}") from None
