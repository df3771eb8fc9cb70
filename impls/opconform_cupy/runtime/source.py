"""Reading .cu files: their headers, and the signatures of their kernels."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)
_BOUNDS = re.compile(r"__launch_bounds__\s*\([^)]*\)")
_RESTRICT = re.compile(r"\b__restrict(__)?\b")


@dataclass(frozen=True)
class Signature:
    template: tuple[str, ...]
    """The names of the template parameters."""
    parameters: tuple[tuple[str, str], ...]
    """Each parameter's type as it is written, and its name."""


@cache
def signature_of(path: Path, name: str) -> Signature:
    text = _BOUNDS.sub("", _COMMENT.sub(" ", "\n".join(texts_of(path))))
    head = rf'(?:template\s*<([^<>]*)>\s*)?(?:extern\s*"C"\s*)?__global__\s+void\s+{re.escape(name)}'
    found = re.findall(head + r"\s*\(([^()]*)\)\s*\{", text)
    if len(found) != 1:
        raise ValueError(f"{path.name} has {len(found)} definitions of `__global__ void {name}(...)`, not 1")
    template, parameters = found[0]
    return Signature(tuple(name for _, name in _declarations(template)), _declarations(parameters))


def _declarations(text: str) -> tuple[tuple[str, str], ...]:
    declarations = []
    for part in text.split(",") if text.strip() not in ("", "void") else ():
        match = re.fullmatch(r"(.*[\s*>])(\w+)", _RESTRICT.sub("", part).strip(), re.DOTALL)
        if match is None:
            raise ValueError(f"cannot read `{part.strip()}`: write each parameter as a type and a name")
        declarations.append((" ".join(match[1].split()).replace(" *", "*"), match[2]))
    return tuple(declarations)


@cache
def texts_of(path: Path) -> tuple[str, ...]:
    """The text of a file and of the local headers that it reaches, which is what a build depends on."""
    texts: dict[Path, str] = {}
    pending = [path]
    while pending:
        file = pending.pop().resolve()
        if file not in texts and file.is_file():
            texts[file] = file.read_text(encoding="utf-8")
            pending += [file.parent / header for header in _INCLUDE.findall(texts[file])]
    return tuple(texts.values())
