"""Finding a backend by installed name, by `path.py`, or by `module:attr`."""

import hashlib
import importlib
import importlib.util
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from opconform.backend.plugin import Backend
from opconform.errors import InputError, Unavailable, suggestion

GROUP = "opconform.backends"


@dataclass(frozen=True)
class Source:
    """Where a backend is defined. Nothing has been imported yet."""

    given: str
    """As the user wrote it."""
    target: str
    """A module's name, or a file's absolute path."""
    attribute: str = "backend"
    is_file: bool = False
    is_installed: bool = False

    @property
    def label(self) -> str:
        """A name for a backend that has not told its own."""
        return Path(self.target).stem if self.is_file else self.given


def installed() -> dict[str, Source]:
    from importlib.metadata import entry_points

    points = sorted(entry_points(group=GROUP), key=lambda point: point.name)
    return {p.name: Source(p.name, p.module, p.attr or "backend", is_installed=True) for p in points}


def locate(given: str) -> Source:
    target, _, attribute = given.rpartition(":")
    if not target or not attribute.isidentifier():
        target, attribute = given, "backend"
    if target.lower().endswith(".py"):
        if not Path(target).is_file():
            raise InputError(f"{target}: no such backend file")
        return Source(given, str(Path(target).resolve()), attribute, is_file=True)
    if target != given:
        return Source(given, target, attribute)
    sources = installed()
    if given not in sources:
        hint = suggestion(given, sources)
        raise InputError(
            f"unknown backend '{given}'.{hint} A backend may also be a path.py or a module:attr."
        )
    return sources[given]


def load(source: Source) -> Backend:
    """Import the backend. This runs its author's code, which may raise anything."""
    module = _import_file(Path(source.target)) if source.is_file else _import_module(source)
    backend = getattr(module, source.attribute, None)
    if not isinstance(backend, Backend):
        found = "does not define" if backend is None else f"has a {type(backend).__name__}, not a Backend, as"
        raise TypeError(
            f"{source.given} {found} `{source.attribute}`; write {source.attribute} = Backend(name)"
        )
    if backend.known_failures and module.__file__:
        backend.known_failures = str(Path(module.__file__).parent / backend.known_failures)
    elif source.is_file and (beside := default_known_failures(source)).exists():
        backend.known_failures = str(beside)
    return backend


def default_known_failures(source: Source) -> Path:
    return Path(source.target).with_suffix(".known.yaml")


def _import_module(source: Source) -> ModuleType:
    if not source.is_installed and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return importlib.import_module(source.target)
    except ModuleNotFoundError as error:
        if f"{source.target}.".startswith(f"{error.name}."):
            raise InputError(f"{source.given}: there is no module '{error.name}'") from None
        if source.is_installed:
            raise Unavailable(f"it needs the module '{error.name}', which is not installed") from None
        raise


def _import_file(path: Path) -> ModuleType:
    # The name is stable, so that numba's disk cache works, and unique, so that `numba.py` shadows nothing.
    name = f"opconform_plugin_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None:
        raise InputError(f"{path}: cannot be imported; its name must end in .py")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    # Cached bytecode is trusted by size and second, so it can hide a quick one-character edit.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), module.__dict__)
    return module
