"""Source code that makes the tensors of a case."""

import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from opconform.cases.case import Case
from opconform.check.examiner import Examiner
from opconform.devices.libraries import to_host
from opconform.judge.verdict import Verdict
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import dtype_name, is_float
from opconform.torch_references.symbolic import Tensor, tensor_of
from opconform.worker.staging import view_in

_MOST_WRITTEN = 64
_SEEDS = 3


def number(value: Any) -> str:
    text = str(value)
    return {"nan": "torch.nan", "inf": "torch.inf", "-inf": "-torch.inf"}.get(text, text)


def _shortest(value: Array) -> str:
    """The fewest digits that give this number in its own type."""
    if not is_float(value.dtype) or not np.isfinite(value):
        return number(value.item())
    texts = (repr(float(f"{float(value):.{digits}g}")) for digits in range(1, 18))
    return next(text for text in texts if np.float64(text).astype(value.dtype) == value)


def _nested(array: Array) -> str:
    return f"[{', '.join(map(_nested, array))}]" if array.ndim else _shortest(array)


def literal(array: Array) -> str | None:
    """None if it would be long."""
    is_implied = array.dtype in (np.float32, np.int64, bool) and array.size
    dtype = "" if is_implied else f", dtype=torch.{dtype_name(array.dtype)}"
    if array.size != 1 and array.tobytes() == array.flat[:1].tobytes() * array.size:
        return f"torch.full({array.shape}, {_shortest(array.flat[0]) if array.size else 0}{dtype})"
    return f"torch.tensor({_nested(array)}{dtype})" if array.size <= _MOST_WRITTEN else None


def _random(array: Array) -> tuple[str, Callable[[], Tensor]]:
    """Source code for random values like these, and what it does."""
    shape, name = array.shape, dtype_name(array.dtype)
    dtype = getattr(torch, name)
    if not is_float(array.dtype):
        low, high = int(array.min()), int(array.max()) + 1
        text = f"torch.randint({low}, {high}, {shape}).to({dtype})"
        return text, lambda: torch.randint(low, high, shape).to(dtype)
    finite = array[np.isfinite(array)].astype(np.float64)
    draw = "rand" if (finite >= 0).all() else "randn"
    scale = float(f"{np.sqrt(np.mean(finite**2)) if finite.size else 1:.1g}")
    text = f"(torch.{draw}{shape} * {scale}).to({dtype})"
    return text, lambda: (getattr(torch, draw)(shape) * scale).to(dtype)


def shortened(
    case: Case, verdict: Verdict, long: Sequence[str], examiner: Examiner
) -> tuple[Case, Verdict, list[str], dict[str, str]]:
    """Seeded values for the long tensors if the case fails with those too, and else a file of them."""
    tensors = dict(zip(case.operator.given, case.given, strict=True))
    drawn = {name: _random(tensors[name]) for name in long}
    for seed in range(_SEEDS if verdict.status == "fail" and not case.twin else 0):
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            values = {name: to_host(make()) for name, (_, make) in drawn.items()}
        other = replace(case, given=tuple((tensors | values).values()))
        route = None if other.flaw() else examiner.route(other)
        if route and (found := examiner.examine(other, route)).failed and found.kind == verdict.kind:
            start = [f"torch.manual_seed({seed})", *(f"{name} = {text}" for name, (text, _) in drawn.items())]
            return other, found, start, {name: name for name in long}
    handle, path = tempfile.mkstemp(".pt", "opconform-")
    with os.fdopen(handle, "wb") as file:
        torch.save({name: tensor_of(tensors[name], dtype_name(tensors[name].dtype)) for name in long}, file)
    return case, verdict, [f"saved = torch.load({path!r})"], {name: f"saved[{name!r}]" for name in long}


def laid_out(text: str, array: Array, layout: str) -> str:
    if layout == "contiguous" or not (array.ndim and array.size):
        return text
    if layout == "broadcast":
        is_one_value = (array == array.flat[0]).all()
        return f"{text}{[0] * array.ndim if is_one_value else '[:1]'}.expand{array.shape}"
    room = 4 * array.size + 1
    view = view_in(np.empty(room, np.uint8), array.shape, layout, guard=0)
    placed = f"as_strided({array.shape}, {view.strides}, {int(layout == 'offset')})"
    # With zeros between the elements, a read there would often give the right result by chance.
    filler = "torch.nan" if is_float(array.dtype) else 99
    return f"(values := {text}).new_full(({room},), {filler}).{placed}.copy_(values)"
