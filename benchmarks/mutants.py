"""Mutate the numba backend's source mechanically, and see whether the default check notices.

    python benchmarks/mutants.py [--count 120] [--seed 0] [--operators 4] [--only NUMBER...]

A mutant changes one comparison or one offset, or drops one statement. It is checked on a sample of
the operators that reach the changed function. Each survivor must be read: many only change speed.
"""

import argparse
import ast
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

import opconform_numba

PACKAGE = Path(opconform_numba.__file__).parent
# These build machine code and compute nothing themselves.
PLUMBING = {"__init__", "jit", "lanes", "library", "memory", "span", "system", "tasks"}
COMPARISONS = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
}


@dataclass(frozen=True)
class Mutant:
    path: Path
    function: str
    node: ast.expr | ast.stmt
    replacement: str

    def source(self) -> bytes:
        lines, node = self.path.read_bytes().splitlines(keepends=True), self.node
        assert node.end_lineno is not None
        before = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
        after = lines[node.end_lineno - 1][node.end_col_offset :] + b"".join(lines[node.end_lineno :])
        return before + self.replacement.encode() + after

    def __str__(self) -> str:
        old = " ".join(ast.unparse(self.node).split())[:70]
        return f"{Path(*self.path.parts[-2:])}:{self.node.lineno} {old} → {self.replacement[:70]}"


def replacements(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Compare) and type(node.ops[0]) in COMPARISONS:
        changed = ast.Compare(node.left, [COMPARISONS[type(node.ops[0])](), *node.ops[1:]], node.comparators)
        yield f"({ast.unparse(changed)})"
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        yield (
            f"({ast.unparse(node.left)})" if ast.unparse(node.right) == "1" else f"({ast.unparse(node)} + 1)"
        )
    elif isinstance(node, ast.Call) and ast.unparse(node.func) == "range" and len(node.args) < 3:
        *start, stop = map(ast.unparse, node.args)
        yield f"range({', '.join([*start, f'{stop} - 1'])})"
    elif isinstance(node, ast.AugAssign | ast.Raise | ast.Continue | ast.Break) or _is_effect(node):
        yield "pass"


def _is_effect(node: ast.AST) -> bool:
    is_store = isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript)
    return is_store or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Call))


def all_mutants() -> list[Mutant]:
    # An inner function comes later in the walk, and so takes its nodes from the outer one.
    places = {
        node: (path, function.name)
        for path in sorted(PACKAGE.rglob("*.py"))
        if path.stem not in PLUMBING
        for function in ast.walk(ast.parse(path.read_text()))
        if isinstance(function, ast.FunctionDef)
        for node in ast.walk(function)
        if isinstance(node, ast.expr | ast.stmt)
    }
    return [Mutant(*place, node, text) for node, place in places.items() for text in replacements(node)]


def functions_reached(op: str) -> set[tuple[str, str]]:
    """By file and name. Run in a new process, so that every loop that the operator uses is linked again."""
    from opconform.calling.dispatch import dispatcher
    from opconform.cases.drawing.constraints import Constraints
    from opconform.cases.drawing.drawer import Drawer
    from opconform.cases.outlines.dispatch_path import paths_of
    from opconform.cases.profile import PROFILES
    from opconform.cases.recipes.boundary import boundary_recipes
    from opconform.cases.recipes.sizes import large_recipes
    from opconform.errors import OperatorError
    from opconform.spec.catalog import catalog
    from opconform_numba.loops import tiles

    # Small cases then take the paths of the largest too.
    tiles.STREAMED_FROM = 1 << 16
    reached, numba, profile = set(), dispatcher("numba"), PROFILES["default"]

    def note(frame: FrameType, event: str, argument: object) -> None:
        code = frame.f_locals["function"].__code__ if frame.f_code.co_name == "_linked" else frame.f_code
        reached.add((code.co_filename, code.co_name))

    operator = catalog().operator(op)
    dtype = "float16" if "float16" in operator.dtypes else operator.dtypes[0]
    for path in (path for path in paths_of(operator) if path.rule and path.is_reachable()):
        drawer = Drawer(path, dtype, Constraints())
        recipes = [*boundary_recipes(drawer, profile)[::2], *large_recipes(drawer, profile, 1, False)]
        for case in filter(None, map(drawer.draw, recipes)):
            outs = tuple(to.old if to.over is None else case.inputs[to.over] for to in case.outputs)
            sys.settrace(note)
            try:
                numba.run(case.plan, case.inputs, outs, [to.request for to in case.outputs])
            except OperatorError:
                continue
            finally:
                sys.settrace(None)
    return reached


def operators_by_function() -> dict[tuple[str, str], list[str]]:
    from opconform.spec.catalog import catalog

    found, ops = defaultdict(list), list(catalog().operators)
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        for op, reached in zip(ops, pool.map(functions_reached, ops, chunksize=1), strict=True):
            for function in reached:
                found[function].append(op)
    return found


def operators_for(mutant: Mutant, reaching: dict[tuple[str, str], list[str]], most: int) -> list[str]:
    """A function that no case was seen to reach, such as one that runs at import, gets all of its file's."""
    if ops := reaching.get((str(mutant.path), mutant.function)):
        return random.Random(str(mutant)).sample(ops, min(most, len(ops)))
    beside = {op for (file, _), ops in reaching.items() if file == str(mutant.path) for op in ops}
    return sorted(beside)


def is_caught(mutant: Mutant, ops: list[str], scratch: Path) -> bool:
    target = scratch / PACKAGE.name / mutant.path.relative_to(PACKAGE)
    target.write_bytes(mutant.source())
    shutil.rmtree(scratch / "reports", ignore_errors=True)
    command = [sys.executable, "-B", "-m", "opconform", "check", *ops, "--fail-fast", "--seed=0", "--jobs=1"]
    command += ["--strict"]  # A mutant may drop a whole kernel.
    try:
        environment = os.environ | {"PYTHONPATH": str(scratch)}
        done = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, text=True)
    finally:
        shutil.copy2(mutant.path, target)
    is_refused = done.stderr.startswith("Error: numba: kernel")
    if (done.returncode not in (0, 1) and not is_refused) or "Traceback" in done.stderr:
        raise RuntimeError(f"{mutant}\n{done.stdout}{done.stderr}")
    return done.returncode != 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=120, help="how many of all mutants to sample")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--operators", type=int, default=4, help="the most that a mutant is checked on")
    parser.add_argument("--only", type=int, nargs="+", help="just these, by their number in the sample")
    arguments = parser.parse_args()
    mutants, reaching = all_mutants(), operators_by_function()
    sample = random.Random(arguments.seed).sample(mutants, min(arguments.count, len(mutants)))
    numbers, caught = arguments.only or range(len(sample)), 0
    with tempfile.TemporaryDirectory() as directory:
        # The compiled loops are copied too, so that only those of the changed file are compiled again.
        shutil.copytree(PACKAGE, Path(directory, PACKAGE.name), ignore=shutil.ignore_patterns("*.pyc"))
        for number in numbers:
            mutant = sample[number]
            ops = operators_for(mutant, reaching, arguments.operators)
            noticed = is_caught(mutant, ops, Path(directory))
            caught += noticed
            print(
                f"{number:3} {'caught  ' if noticed else 'SURVIVED'} {mutant} on {' '.join(ops)}", flush=True
            )
    print(f"{caught} of {len(numbers)} caught, sampled from {len(mutants)} mutants")


if __name__ == "__main__":
    main()
