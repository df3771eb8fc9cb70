"""A project's settings: `[tool.opconform]` in the nearest `pyproject.toml` that has it."""

import os
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, PrivateAttr

from opconform.errors import InputError
from opconform.files import read_text
from opconform.spec.validation import Section, as_list, validated
from opconform.spec.yaml_file import LOOKALIKES, MAX_DEPTH, Document, Key, lookalike_near

FORMAT = 1
LIMIT_MIB = 1

_OURS = re.compile(r"""(?im)^[ \t\["']*+(tool[ \t"'.]++)?opconform[ \t"']*+[].=]""")
_DEEP_KEY = re.compile(rf"""(?m)(^|[{{,])[ \t\[]*+([\w \t"'-]++\.){{{MAX_DEPTH}}}""")

Words = Annotated[tuple[str, ...], BeforeValidator(as_list)]


class BackendSettings(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    source: str | None = None
    python: str | None = None
    known: str | None = None
    env: dict[str, str] = Field(default_factory=dict)


class Settings(Section):
    format: int = FORMAT
    backends: Words = ()
    specs: Words = ()
    profile: Literal["quick", "default", "thorough"] | None = None
    precision: str | None = None
    seed: int | None = None
    jobs: int | None = Field(default=None, ge=1, le=1024)
    timeout: float | None = Field(default=None, gt=0, le=1e9)
    memory_limit: int | None = Field(default=None, ge=64, alias="memory-limit")
    strict: bool | None = None
    baseline: str | None = None
    backend: dict[str, BackendSettings] = Field(default_factory=dict)
    _file: Path = PrivateAttr(Path("pyproject.toml"))

    @property
    def file(self) -> Path:
        return self._file

    @property
    def root(self) -> Path:
        return self._file.parent

    def option_defaults(self) -> dict[str, Any]:
        """By the name of the command-line option's parameter."""
        return self.model_dump(exclude_defaults=True, exclude={"format", "specs", "backend"}) | (
            {"backends": [self._rooted(name) for name in self.backends]} if self.backends else {}
        )

    def _rooted(self, backend: str) -> str:
        is_file = backend not in self.backend and ".py" in backend.lower()
        return (
            os.path.relpath(self.path(backend))
            if is_file and self.path(backend.split(":")[0]).is_file()
            else backend
        )

    def path(self, text: str) -> Path:
        """Paths in the file are relative to it."""
        return self.root / Path(text).expanduser()


def settings() -> Settings:
    return _settings(Path.cwd())


@cache
def _settings(directory: Path) -> Settings:
    for path in (parent / "pyproject.toml" for parent in (directory, *directory.parents)):
        if path.is_file() and (document := _table(path)):
            found = validated(Settings, document, FORMAT)
            found._file = path
            return found
    return Settings()


def _table(path: Path) -> Document | None:
    """A file that is not ours is left alone, even if it is broken."""
    text = read_text(path, LIMIT_MIB)
    if not _OURS.search(text):
        return None
    # tomllib takes time and memory by the square of a dotted key's length.
    if _DEEP_KEY.search(text):
        raise InputError(f"{path}: a key is nested deeper than the limit of {MAX_DEPTH} levels")
    try:
        content = tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path}: its values are nested too deeply") from None
    except ValueError as error:
        line = re.search(r"at line (\d+)", str(error))
        hint = lookalike_near(text, int(line[1]), LOOKALIKES) if line else ""
        raise InputError(f"{path}: not valid TOML: {error}{hint}") from None
    tables = [
        table
        for key, tools in content.items()
        if key.lower() == "tool" and isinstance(tools, dict)
        for name, table in tools.items()
        if name.lower() == "opconform"
    ]
    if not tables:
        return None
    if len(tables) > 1:
        raise InputError(f"{path}: [tool.opconform] has two spellings; write it in lower case throughout")
    return Document(tables[0], dict.fromkeys(_keys(tables[0], ()), f"{path}: [tool.opconform]"))


def _keys(value: Any, key: Key) -> list[Key]:
    inner = value.items() if isinstance(value, dict) and len(key) < 4 else ()
    return [key, *(found for name, item in inner for found in _keys(item, (*key, name)))]
