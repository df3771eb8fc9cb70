"""Finding a backend by its name in the settings, by installed name, by `path.py`, or by its module."""

from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path

from opconform.backend.discovery import Source, default_known_failures
from opconform.errors import InputError, suggestion
from opconform.spec.settings import Settings, settings

GROUP = "opconform.backends"


def named_backends() -> dict[str, Source]:
    project = settings()
    return _installed() | {name: _configured(project, name) for name in project.backend}


def locate(given: str) -> Source:
    project = settings()
    return _configured(project, given) if given in project.backend else _plain(given, Path())


def known_failures_of(given: str) -> Path | None:
    """Where a backend's known failures go, as far as that is clear without loading it."""
    project = settings()
    source = _configured(project, given) if given in project.backend else None
    if source and source.known_failures:
        return Path(source.known_failures)
    target = source.target if source else _split(given)[0]
    return default_known_failures(Path(target)) if target.lower().endswith(".py") else None


def _installed() -> dict[str, Source]:
    points = sorted(entry_points(group=GROUP), key=lambda point: point.name)
    return {p.name: Source(p.name, p.module, p.attr or "backend", is_installed=True) for p in points}


def _configured(project: Settings, name: str) -> Source:
    entry = project.backend[name]
    try:
        source = _plain(entry.source or name, project.root)
    except InputError as error:
        raise InputError(f"{project.file}: tool.opconform.backend.{name}: {error}") from None
    # A bare name is looked up on PATH. A link is not followed: a virtual environment's python is one.
    python = str(project.path(entry.python)) if entry.python and "/" in entry.python else entry.python
    return replace(
        source,
        given=name,
        name=name,
        python=python,
        environment=tuple(entry.env.items()),
        known_failures=entry.known and str(project.path(entry.known)),
    )


def _split(given: str) -> tuple[str, str]:
    target, _, attribute = given.rpartition(":")
    return (target, attribute) if target and attribute.isidentifier() else (given, "backend")


def _plain(given: str, root: Path) -> Source:
    target, attribute = _split(given)
    if target.lower().endswith(".py"):
        if not (root / target).is_file():
            raise InputError(f"{target}: no such backend file")
        return Source(given, str((root / target).resolve()), attribute, is_file=True)
    if target != given:
        return Source(given, target, attribute)
    sources = _installed()
    if given not in sources and "." in given and all(map(str.isidentifier, given.split("."))):
        return Source(given, given)
    if given not in sources:
        hint = suggestion(given, [*sources, *(name for name in settings().backend if name != given)])
        hint = f" Did you mean {given}.py?" if (root / f"{given}.py").is_file() else hint
        raise InputError(
            f"unknown backend '{given}'.{hint} A backend may also be a path.py, a.module or module:attr."
        )
    return sources[given]
