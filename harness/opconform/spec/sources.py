"""The directories that specs come from: ours, installed packages', the settings' and the command line's."""

import os
from collections.abc import Iterator
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from opconform.errors import InputError
from opconform.spec.settings import settings

GROUP = "opconform.specs"
SPECS_VARIABLE = "OPCONFORM_SPECS"
"""Directories are added to a variable so that every process of a run sees the same catalog."""
MOST_FILES = 20_000

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel has the specs inside the package; a checkout has them at its top.
SHIPPED = _PACKAGE / "specs" if (_PACKAGE / "specs").is_dir() else _PACKAGE.parent.parent / "specs"


def add_specs(*directories: str | os.PathLike[str]) -> None:
    """Add the operators of these directories, for this process and those that it starts."""
    for directory in map(Path, directories):
        if not directory.is_dir():
            cause = "is a file; name its directory" if directory.exists() else "no such directory"
            raise InputError(f"{directory}: {cause}")
        if os.pathsep in str(directory.resolve()):
            raise InputError(
                f"{directory.resolve()}: a directory of specs cannot have '{os.pathsep}' in its path"
            )
    listed = [*added_directories(), *(Path(directory).resolve() for directory in directories)]
    if listed:
        os.environ[SPECS_VARIABLE] = os.pathsep.join(map(str, dict.fromkeys(listed)))


def added_directories() -> list[Path]:
    """The spec directories that another command would not find by itself."""
    return [Path(text).resolve() for text in os.environ.get(SPECS_VARIABLE, "").split(os.pathsep) if text]


def added_as_text() -> list[str]:
    """The added directories, as a user would type them in the working directory."""
    here = Path.cwd()
    return [
        str(path.relative_to(here) if path.is_relative_to(here) else path) for path in added_directories()
    ]


def as_options() -> list[str]:
    return [word for directory in added_as_text() for word in ("--specs", directory)]


def spec_directories() -> tuple[Path, ...]:
    return _directories(os.environ.get(SPECS_VARIABLE, ""), os.getcwd())  # noqa: PTH109 - It is on every call's path.


@cache
def _directories(added: str, working_directory: str) -> tuple[Path, ...]:
    """The arguments are all that the answer depends on."""
    return tuple(dict.fromkeys([SHIPPED, *_installed(), *_configured(), *added_directories()]))


def _configured() -> list[Path]:
    directories = [settings().path(text).resolve() for text in settings().specs]
    for directory in directories:
        if not directory.is_dir():
            raise InputError(f"{settings().file}: [tool.opconform]: specs: {directory} is no directory")
    return directories


def variable_for_elsewhere() -> str:
    """What gives this catalog to a process that has another working directory."""
    return os.pathsep.join(map(str, [*_configured(), *added_directories()]))


@cache
def _installed() -> list[Path]:
    directories = []
    for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
        try:
            found = find_spec(point.module)
        except ImportError:
            found = None
        if found is None or not found.submodule_search_locations:
            raise InputError(
                f"the entry point {point.name} in {GROUP} must name a package, not {point.value}"
            )
        directories += [Path(location).resolve() for location in found.submodule_search_locations]
    return directories


def spec_files(directory: Path) -> list[Path]:
    found = sorted(
        path
        for path in _files(directory)
        if path.suffix.lower() in (".yaml", ".yml") and not path.stem.lower().endswith(".known")
    )
    if not found:
        raise InputError(
            f"{directory}: " + ("holds no .yaml file" if directory.is_dir() else "no such directory")
        )
    return found


def _files(directory: Path) -> Iterator[Path]:
    seen = 0
    for parent, children, names in os.walk(directory):
        if "pyvenv.cfg" in names:
            children.clear()
        children[:] = [name for name in children if name[0] != "." and name != "__pycache__"]
        if (seen := seen + len(children) + len(names)) > MOST_FILES:
            raise InputError(
                f"{directory}: holds more than {MOST_FILES:,} files; name the specs' own directory"
            )
        yield from (Path(parent, name) for name in names if name[0] != ".")
