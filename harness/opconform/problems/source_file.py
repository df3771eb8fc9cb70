"""Running a problem's or a candidate's file, with other values for the sizes at its top."""

import ast
import hashlib
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

Changes = Mapping[str, tuple[int, int]]
"""By the name of a size: its value in the problem's file, and the value to use."""

_ARITHMETIC = (ast.BinOp, ast.operator, ast.Constant)


@dataclass(frozen=True)
class Size:
    """A whole number that a file assigns at its top level, alone or in a tuple."""

    names: tuple[str, ...]
    """`height = width = 64` gives it two, and `shape = (3, 64)` gives `shape[1]`."""
    value: int


def sizes_in(path: Path) -> list[Size]:
    return [size for size, _ in _sizes(ast.parse(path.read_bytes(), path))]


def run_file(path: Path, changes: Changes, given: Mapping[str, Any] | None = None) -> ModuleType:
    """The module starts with the `given` names. A size changes only if it has the problem's value."""
    tree = ast.parse(path.read_bytes(), path)
    new = {
        node: changes[name][1]
        for size, node in _sizes(tree)
        for name in size.names
        if name in changes and changes[name][0] == size.value
    }

    class Resizer(ast.NodeTransformer):
        def visit(self, node: Any) -> Any:
            return (
                ast.copy_location(ast.Constant(new[node]), node) if node in new else self.generic_visit(node)
            )

    module = ModuleType(f"opconform_file_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    vars(module).update(given or {}, __file__=str(path))
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    exec(compile(Resizer().visit(tree), path, "exec", dont_inherit=True), vars(module))
    return module


def _sizes(tree: ast.Module) -> Iterator[tuple[Size, ast.expr]]:
    for line in tree.body:
        if isinstance(line, ast.Assign | ast.AnnAssign) and line.value:
            yield from _assigned(line.targets if isinstance(line, ast.Assign) else [line.target], line.value)


def _assigned(targets: list[ast.expr], value: ast.expr) -> Iterator[tuple[Size, ast.expr]]:
    if isinstance(value, ast.Tuple | ast.List):
        for at, item in enumerate(value.elts):
            yield from _assigned([_item_of(target, at) for target in targets], item)
    elif all(isinstance(node, _ARITHMETIC) for node in ast.walk(value)):
        number = eval(compile(ast.Expression(value), "size", "eval"))
        yield from [(Size(tuple(map(ast.unparse, targets)), number), value)] * (type(number) is int)


def _item_of(target: ast.expr, at: int) -> ast.expr:
    if isinstance(target, ast.Tuple | ast.List) and at < len(target.elts):
        return target.elts[at]
    return ast.Subscript(target, ast.Constant(at))
