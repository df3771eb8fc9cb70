"""From a problem's file to its model and inputs, at sizes that this machine can judge."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch

from opconform.errors import InputError, Unavailable
from opconform.problems.problem import Problem
from opconform.problems.sizing import Footprint, footprint, given_elements, lowered
from opconform.spec.functions import describe
from opconform.testing.arguments import Function
from opconform.testing.probing import bytes_to_judge
from opconform.workloads.cost import free_bytes

_SUGGESTED = 1_000_000


def opened(
    path: Path, seed: int, device: str | None, dtype: str | None, max_elements: int | None
) -> tuple[Problem, Function, list[Any]]:
    if max_elements is not None and max_elements < 1:
        raise InputError(f"max-elements is a positive number, not {max_elements}")
    problem = Problem(path.resolve(), {}, seed, _device(device), dtype)
    with _blaming(path):
        if found := _measured(problem):
            problem = lowered(problem, max_elements) if max_elements else problem
            _require_room(path, footprint(problem) if problem.changes else found)
        module = problem.module()
        model, inputs = problem.built(module.Model, module), problem.inputs(module)
    if max_elements and not found and given_elements(model, inputs) > max_elements:
        raise InputError(f"{path}: its sizes cannot be lowered, since it reads values to make its tensors")
    return problem, model, inputs


def _measured(problem: Problem) -> Footprint | None:
    """None if its tensors cannot be made without values. Any other error comes again when they are made."""
    with suppress(Exception):
        return footprint(problem)
    return None


def _device(asked: str | None) -> str:
    if asked not in (None, "cpu", "cuda"):
        raise InputError(f"the device is 'cpu' or 'cuda', not {asked!r}")
    if asked == "cuda" and not torch.cuda.is_available():
        raise Unavailable(f"torch {torch.__version__} finds no GPU")
    return asked or ("cuda" if torch.cuda.is_available() else "cpu")


def _require_room(path: Path, found: Footprint) -> None:
    needed, free = bytes_to_judge(found.given, found.largest), free_bytes()
    if needed > free:
        raise InputError(
            f"{path} is too large for this machine: judging {found.largest:,} elements takes about "
            f"{needed / 2**30:,.0f} GiB, and {free / 2**30:,.0f} GiB are free. "
            f"Lower its sizes with --max-elements, such as {_SUGGESTED}"
        )


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path}: the problem does not run: {describe(error)}") from None
