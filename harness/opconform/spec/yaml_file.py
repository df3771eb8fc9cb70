"""YAML as users write it, read with the line of every value.

Scalars follow YAML 1.2, so `1e-8` is a number and `no` is a word. A repeated key is an error.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from opconform.errors import InputError
from opconform.files import decoded, read_limited
from opconform.spec.digit_groups import DOTTED, split_number

MAX_DEPTH = 32
MAX_ALIASED_VALUES = 100_000

Key = tuple[str | int, ...]

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
LOOKALIKES = {
    "\N{NO-BREAK SPACE}": "a no-break space in place of a space",
    "\N{LEFT DOUBLE QUOTATION MARK}": "a curly quote",
    "```": "a Markdown fence",
}
_TAB = {"\t": "a tab, but YAML is indented with spaces"}
_INTEGER = re.compile(r"[-+]?\d[\d_]{0,40}(?<!_)")
_FLOAT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_NON_FINITE = re.compile(r"[-+]?\.(inf|nan)")


@dataclass
class Document:
    """A file's content, and `file:line` for each path of keys in it."""

    data: Any
    places: dict[Key, str] = field(default_factory=dict)
    dotted: dict[Key, str] = field(default_factory=dict)
    """The numbers that are spelled like `10.000`."""

    def error(self, key: Key, cause: str) -> InputError:
        """An error placed at `key`, or at the nearest thing around it that the file has."""
        found: Key = ()
        for part in key:
            if (*found, part) in self.places:
                found = (*found, part)
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in found)
        return InputError(": ".join(filter(None, [self.places[found], path.lstrip("."), cause])))


def read_yaml(path: Path, limit_mib: int = 1) -> Document:
    content = read_limited(path, limit_mib)
    try:
        return _Reader(path, yaml.parse(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader))).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        hint = lookalike_near(decoded(content), line + 1, LOOKALIKES | _TAB)
        raise InputError(f"{path}:{line + 1}: not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError as error:
        reason = getattr(error, "reason", error)
        raise InputError(f"{path}: not UTF-8 or UTF-16 text ({reason}); save it as UTF-8") from None


def lookalike_near(text: str, line: int, marks: Mapping[str, str]) -> str:
    """A note on what an editor hides or a web page adds. A parser often trips a line after it."""
    lines = list(enumerate(text.splitlines(), 1))[max(line - 2, 0) : line]
    found = (
        f" (line {at} has {name})"
        for at, one in reversed(lines)
        for mark, name in marks.items()
        if mark in one
    )
    return next(found, "")


class _Reader:
    def __init__(self, path: Path, events: Iterator[Any]) -> None:
        self._path = path
        self._events = events
        self._places: dict[Key, str] = {(): f"{path}:1"}
        self._dotted: dict[Key, str] = {}
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0
        self._aliased = 0

    def document(self) -> Document:
        documents: list[Any] = []
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self._value(next(self._events), ())
                if value is not None and documents:
                    raise self._error(event, "a second YAML document starts here; a file holds one")
                documents += [] if value is None else [value]
        if not documents:
            raise InputError(f"{self._path}:1: the file is empty")
        return Document(documents[0], self._places, self._dotted)

    def _place(self, event: Any) -> str:
        return f"{self._path}:{event.start_mark.line + 1}"

    def _error(self, event: Any, cause: str) -> InputError:
        return InputError(f"{self._place(event)}: {cause}")

    def _value(self, event: Any, key: Key) -> Any:
        if len(key) > MAX_DEPTH:
            raise self._error(event, f"nested deeper than the limit of {MAX_DEPTH} levels")
        self._places.setdefault(key, self._place(event))
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if event.tag is not None:
            raise self._error(event, f"YAML tags such as {event.tag} are not supported")
        before = self._values
        self._values += 1
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else _scalar(event.value)
            if DOTTED.fullmatch(event.value):
                self._dotted[key] = event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(key)
        else:
            value = self._mapping(key)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _sequence(self, key: Key) -> list[Any]:
        events, values = [], []
        for at, event in enumerate(self._children()):
            events.append(event)
            values.append(self._value(event, (*key, at)))
        self._refuse_split_number(events)
        return values

    def _refuse_split_number(self, events: Sequence[Any]) -> None:
        if found := split_number(events):
            raise self._error(*found)

    def _mapping(self, key: Key) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        last_value = None
        for event in self._children():
            self._refuse_split_number([last_value, event])
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error(event, "a key must be a plain word")
            name = event.value
            if name in mapping:
                first = self._places[*key, name].rpartition(":")[2]
                raise self._error(event, f"the key '{name}' is repeated; it is first set on line {first}")
            self._places[*key, name] = self._place(event)
            last_value = next(self._events)
            mapping[name] = self._value(last_value, (*key, name))
        inherited = mapping.pop("<<") if isinstance(mapping.get("<<"), dict) else {}
        return inherited | mapping

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event, f"unknown alias *{event.anchor}; put text that starts with * in quotes")
        value, size = self._anchors[event.anchor]
        self._values += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise self._error(event, f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values")
        return value


def unquoted(value: Any) -> Any:
    """For a place where no word belongs, so that `"1e-5"` can only mean the number."""
    if isinstance(value, list | tuple):
        return type(value)(map(unquoted, value))
    return _scalar(value.strip()) if isinstance(value, str) else value


def _scalar(text: str) -> Any:
    word = text.lower()
    if word in _WORDS:
        return _WORDS[word]
    if _INTEGER.fullmatch(word):
        return int(word.replace("_", ""))
    if _FLOAT.fullmatch(word):
        return float(word)
    return float(word.replace(".", "")) if _NON_FINITE.fullmatch(word) else text
