"""Where a backend is defined, and importing it from there."""

import hashlib
import importlib
import importlib.util
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from opconform.backend.plugin import Backend
from opconform.errors import InputError, Unavailable

_ADAPTERS = "opconform.adapters"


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
    name: str | None = None
    """What the settings call it, in place of its own name."""
    python: str | None = None
    """The interpreter that runs it, if not this one."""
    environment: tuple[tuple[str, str], ...] = ()
    known_failures: str | None = None
    make: Callable[[], Backend] | None = None
    """For a backend that no module defines."""
    adapt: Callable[[ModuleType, str | None], Backend] | None = None
    """Makes one for a module that holds none. It gets the attribute, if the user has named one."""

    @property
    def label(self) -> str:
        """A name for a backend that has not told its own."""
        return self.name or (Path(self.target).stem if self.is_file else self.given)

    @property
    def identity(self) -> tuple[object, ...]:
        """A key that is the same for two spellings of one backend."""
        return self.target, self.attribute, self.name


def load(source: Source) -> Backend:
    """Import the backend. This runs its author's code, which may raise anything."""
    if source.make:
        return source.make()
    module = _import_file(Path(source.target)) if source.is_file else _import_module(source)
    backend = getattr(module, source.attribute, None)
    if source.adapt and not isinstance(backend, Backend):
        return source.adapt(module, None if source.attribute == "backend" else source.attribute)
    if not isinstance(backend, Backend):
        backend = _adapted(source, module) or backend
    if not isinstance(backend, Backend):
        found = "does not define" if backend is None else f"has a {type(backend).__name__}, not a Backend, as"
        raise TypeError(
            f"{source.given} {found} `{source.attribute}`; write {source.attribute} = Backend(name)"
        )
    if source.known_failures:
        backend.known_failures = source.known_failures
    elif backend.known_failures and module.__file__:
        backend.known_failures = str(Path(module.__file__).parent / backend.known_failures)
    elif source.is_file and (beside := default_known_failures(Path(source.target))).exists():
        backend.known_failures = str(beside)
    return backend


def _adapted(source: Source, module: ModuleType) -> Backend | None:
    """What an installed adapter makes of the attribute, or of a module that stands for itself."""
    owners = [getattr(module, source.attribute, None), *[module] * (source.attribute == "backend")]
    made = (adapt(owner, source.label) for adapt in _adapters() for owner in owners)
    return next(filter(None, made), None)


def _adapters() -> list[Callable[[object, str], Backend | None]]:
    """Each makes a backend of a runtime that has some standard interface, and gives None for any other."""
    from importlib.metadata import entry_points

    return [point.load() for point in entry_points(group=_ADAPTERS)]


def unpickled(content: bytes, search_path: tuple[str, ...]) -> Backend:
    """A backend from another process, whose imports are to be found as they were there."""
    sys.path[:] = dict.fromkeys([*search_path, *sys.path])
    make: Callable[[], Backend] = pickle.loads(content)
    return make()


def default_known_failures(backend_file: Path) -> Path:
    return backend_file.with_suffix(".known.yaml")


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
