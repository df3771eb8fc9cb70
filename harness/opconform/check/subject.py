"""The backends of a run, each asked once what it claims."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from opconform.backend.claims import ClaimIndex
from opconform.backend.discovery import Source, locate
from opconform.backend.messages import Description, LoadFailure
from opconform.backend.process import Limits, Worker
from opconform.backend.staging import LAYOUTS
from opconform.errors import InputError, suggestion
from opconform.judge.bounds import LIBRARY_ULPS, Allowances
from opconform.results.model import BackendEntry
from opconform.spec.catalog import catalog


@dataclass(frozen=True, eq=False)
class Subject:
    """A backend that loads."""

    name: str
    source: Source
    description: Description
    claims: ClaimIndex

    @property
    def allowances(self) -> Allowances:
        return Allowances(self.description.flush_to_zero, tuple(sorted(self.description.ulps.items())))

    @property
    def layouts(self) -> list[str]:
        """Those that its arrays can have."""
        lacking = ["reversed"] * (not self.description.negative_strides) + ["broadcast"] * (
            not self.description.on_host
        )
        return [layout for layout in LAYOUTS if layout not in lacking]

    def entry(self) -> BackendEntry:
        about = self.description
        return BackendEntry(
            name=self.name,
            source=self.source.given,
            device=about.device,
            emulated=about.emulated,
            flush_to_zero=about.flush_to_zero,
            ulps=about.ulps,
        )


@dataclass(frozen=True, eq=False)
class Absent:
    """A backend that does not."""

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


def enlist(backends: Sequence[str], limits: Limits, taken: Sequence[str] = ()) -> list[Subject | Absent]:
    """Two backends that give themselves one name are told apart by where they come from."""
    sources = {(source.target, source.attribute): source for source in map(locate, backends)}
    found: dict[str, Subject | Absent] = {}
    for source in sources.values():
        one = _load(source, limits)
        if one.name in found or one.name in taken:
            one = replace(one, name=f"{one.name} ({source.given})")
        found[one.name] = one
    return list(found.values())


def _load(source: Source, limits: Limits) -> Subject | Absent:
    with Worker(limits) as worker:
        loaded = worker.load(source)
    if isinstance(loaded, LoadFailure):
        if loaded.status == "usage":
            raise InputError(loaded.reason)
        return Absent(source.label, source, loaded)
    try:
        for function, budget in loaded.ulps.items():
            if function not in LIBRARY_ULPS:
                raise InputError(
                    f"ulps names an unknown function '{function}'.{suggestion(function, LIBRARY_ULPS)}"
                )
            if not 0 <= budget <= 2**16:
                raise InputError(f"the ulp budget of {function} must be from 0 to {2**16}, not {budget}")
        return Subject(loaded.name, source, loaded, ClaimIndex(loaded.claims, catalog()))
    except InputError as error:
        raise InputError(f"{source.given}: {error}") from None
