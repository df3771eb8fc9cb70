"""Mutate the reference functions mechanically, and see whether a check notices.

    python benchmarks/reference_mutants.py [OP...] [--family onnx] [--operators 30] [--each 4] [--seed 0]

A mutant changes one comparison, operator, constant or branch in a line that an operator's cases run. It
serves as the backend, and the unchanged reference is the oracle. Each survivor must be read: many compute
the same result.
"""

import argparse
import ast
import importlib
import random
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any

from mutants import Mutant, replacements

from opconform import Backend, OperatorError
from opconform.backend import reference
from opconform.backend.claims import Route
from opconform.cases.case import Case
from opconform.cases.profile import PROFILES
from opconform.check.backends import LoadedBackend, load_backends
from opconform.check.case_cache import CaseCache
from opconform.check.examiner import Examiner
from opconform.check.job import Job, JobRunner, jobs_for
from opconform.judge.verdict import Verdict
from opconform.runs.selection import Selection
from opconform.spec import functions
from opconform.spec.catalog import catalog
from opconform.spec.evaluation import forward_outputs
from opconform.testing.forking import ForkedWorker
from opconform.worker.conditions import CHECKING
from opconform.worker.process import Limits

PACKAGES = ("opconform_reference", "opconform.definitions")
# It marks what kernels may differ in, and computes nothing on plain arrays.
PLUMBING = "opconform.definitions.estimates"
OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
OPPOSITES = {"max": "min", "maximum": "minimum", "floor": "ceil", "rint": "trunc", "all": "any"}
OPPOSITES |= {other: name for name, other in OPPOSITES.items()}
CACHE_BYTES = 1 << 30


class Caught(Exception):
    """Ends a check at its first failure, which need not be shrunk. It holds the verdict."""


class HastyExaminer(Examiner):
    def examine_batch(
        self, batch: Sequence[tuple[Case, Route]], allowances: Any = None
    ) -> dict[int, Verdict]:
        verdicts = super().examine_batch(batch, allowances)
        if failed := [verdict for verdict in verdicts.values() if verdict.failed]:
            raise Caught(failed[0])
        return verdicts


def formula_replacements(node: ast.AST) -> Iterator[str]:
    """Array code has few loops and offsets, so its arithmetic and its branches are changed too."""
    yield from replacements(node)
    match node:
        case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
            yield f"({ast.unparse(ast.BinOp(left, OPERATORS[type(operator)](), right))})"
        case ast.Constant(value) if type(value) in (int, float):
            yield repr(value + 1 if type(value) is int else value * 1.01 or 1e-3)
        case ast.IfExp(_, body, orelse):
            yield from (f"({ast.unparse(branch)})" for branch in (body, orelse))
        case ast.UnaryOp(ast.USub() | ast.Invert() | ast.Not(), operand):
            yield f"({ast.unparse(operand)})"
        case ast.Call(ast.Name("abs"), [operand]):
            yield f"({ast.unparse(operand)})"
        case ast.Attribute(owner, name) if name in OPPOSITES:
            yield f"({ast.unparse(owner)}).{OPPOSITES[name]}"


def lines_run(cases: Sequence[Case]) -> set[tuple[str, int]]:
    """By module and number."""
    lines = set()

    def note(frame: FrameType, event: str, argument: object) -> Any:
        module = frame.f_globals.get("__name__", "")
        if not module.startswith(PACKAGES) or module == PLUMBING:
            return None
        lines.add((module, frame.f_lineno))
        return note

    for case in (case for case in cases if not case.refused):
        sys.settrace(note)
        with suppress(OperatorError):
            forward_outputs(case.plan, case.inputs)
        sys.settrace(None)
    return lines


def mutants_in(lines: set[tuple[str, int]]) -> list[tuple[str, Mutant]]:
    """Each with the name of its module. Signatures are left alone."""
    found = {}
    for module in sorted({module for module, _ in lines}):
        path = Path(str(sys.modules[module].__file__))
        for function in ast.walk(ast.parse(path.read_text())):
            if isinstance(function, ast.FunctionDef):
                for node in (node for statement in function.body for node in ast.walk(statement)):
                    if isinstance(node, ast.expr | ast.stmt) and (module, node.lineno) in lines:
                        found[node] = module, path, function.name
    return [
        (module, Mutant(path, name, node, text))
        for node, (module, path, name) in found.items()
        for text in formula_replacements(node)
    ]


def mutated_backend(module: str, mutant: Mutant) -> Backend:
    """It runs in the worker's process, where the references are imported again with the change."""
    for name in [name for name in sys.modules if name.startswith(PACKAGES)]:
        del sys.modules[name]
    exec(compile(mutant.source(), mutant.path, "exec"), vars(importlib.import_module(module)))
    functions._load.cache_clear()
    return reference.backend


def check(jobs: Sequence[Job], cache: CaseCache, make: Any) -> list[Case]:
    """Return the cases, or raise Caught."""
    backend, cases = jobs[0].backend, list[Case]()
    worker = ForkedWorker(replace(backend.source, make=make), Limits(), CHECKING)
    with HastyExaminer(backend, Limits(), cache, worker) as examiner:
        for job in jobs:
            list(JobRunner(job, examiner, lambda label, case: cases.append(case)).run())
    return cases


def outcomes(op: str, backend: LoadedBackend, arguments: argparse.Namespace) -> Iterator[tuple[str, Mutant]]:
    paths = Selection(ops=(op,), directions=("forward",)).paths()
    jobs, cache = (
        jobs_for(backend, paths, PROFILES[arguments.profile], arguments.seed),
        CaseCache(CACHE_BYTES),
    )
    mutants = mutants_in(lines_run(check(jobs, cache, lambda: reference.backend)))
    for module, mutant in random.Random(f"{op} {arguments.seed}").sample(
        mutants, min(arguments.each, len(mutants))
    ):
        try:
            check(jobs, cache, partial(mutated_backend, module, mutant))
        except Caught as caught:
            yield "raised" if caught.args[0].kind in ("exception", "crash", "timeout") else "wrong", mutant
        else:
            yield "SURVIVED", mutant


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", nargs="*", help="just these operators")
    parser.add_argument("--family", choices=("onnx", "mxnet"), default="onnx")
    parser.add_argument("--operators", type=int, default=30, help="how many of the family to sample")
    parser.add_argument("--each", type=int, default=4, help="the most mutants of one operator")
    parser.add_argument("--profile", choices=PROFILES, default="quick")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    names = [name for name in catalog().names if name.startswith("onnx:") == (arguments.family == "onnx")]
    names = sorted(name for name in names if not catalog().operator(name).is_backward)
    ops = arguments.ops or random.Random(arguments.seed).sample(names, min(arguments.operators, len(names)))
    (backend,) = load_backends(["reference"], Limits())
    assert isinstance(backend, LoadedBackend)
    counts = Counter[str]()
    for op in ops:
        for outcome, mutant in outcomes(op, backend, arguments):
            counts[outcome] += 1
            print(f"{outcome:8} {op} {mutant}", flush=True)
    caught = counts["wrong"] + counts["raised"]
    print(f"{caught} of {counts.total()} caught, {counts['raised']} of them by an exception")


if __name__ == "__main__":
    main()
