"""How far outputs lie from the plain reference's. It takes a small part of the oracle's time to find out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from opconform.backend.conventions import Convention
from opconform.backend.observation import Observation
from opconform.cases.case import Case
from opconform.judge.leeway import with_leeway
from opconform.judge.oracle import Oracle, Outputs
from opconform.judge.structure import require_form, values_on_pattern
from opconform.judge.verdict import Fault
from opconform.spec.expression import TensorInfo
from opconform.spec.plan import Plan
from opconform.tensors.containers import Array, Tensor, storage_of, values_of
from opconform.tensors.dtypes import compute_dtype, is_float
from opconform.tensors.memory import same_bytes, same_tensors

_CHUNK = 1 << 15
_SAMPLED = 4096


@dataclass(frozen=True)
class Deviation:
    """Of one output. Each difference is a share of its element's size plus the typical element's."""

    worst: float = 0.0
    root_mean_square: float = 0.0


_INCOMPARABLE = Deviation(math.inf, math.inf)


@dataclass(frozen=True)
class _PlainAnswer:
    """As much of an oracle as it takes to apply a backend's conventions."""

    plan: Plan
    plain: Outputs
    refusal: None = None

    def outputs(self, form: int) -> Outputs:
        return self.plain


def as_specified(case: Case, observed: Outputs, plain: Outputs, conventions: Sequence[Convention]) -> Outputs:
    """The outputs with the differences undone that a backend's conventions allow."""
    if allows := {leeway for convention in conventions for leeway in convention.allows}:
        answer, requests = cast(Oracle, _PlainAnswer(case.plan, plain)), [to.request for to in case.outputs]
        (observed,) = with_leeway(answer, Observation([observed]), requests, allows)[0].results
    return observed


def deviations(case: Case, observed: Outputs, plain: Outputs) -> list[Deviation]:
    """One for each output. It is infinite for any difference but one that rounding could make."""
    return [
        _deviation(case.plan, info, found, wanted)
        for info, found, wanted in zip(case.plan.outputs, observed, plain, strict=True)
    ]


def _deviation(plan: Plan, info: TensorInfo | None, observed: Tensor | None, plain: Tensor) -> Deviation:
    if info is None:
        return Deviation() if observed is None else _INCOMPARABLE
    if storage_of(plain) == info.stype and (observed is plain or same_tensors(observed, plain)):
        return Deviation()
    try:
        require_form("", observed, info)
        found = values_on_pattern("", observed, plain, bool(plan.rule and plan.rule.pattern == "within"), "")
    except Fault:
        return _INCOMPARABLE
    if plan.operator.direction.accuracy.exact or not is_float(info.dtype):
        return Deviation() if same_bytes(found, values_of(plain)) else _INCOMPARABLE
    with np.errstate(all="ignore"):
        return _of_values(found.reshape(-1), values_of(plain).reshape(-1))


def _of_values(found: Array, wanted: Array) -> Deviation:
    wide = compute_dtype(wanted.dtype)
    sizes = np.abs(wanted[:: wanted.size // _SAMPLED | 1].astype(wide))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    typical = np.median(sizes) if sizes.size else np.finfo(wide).tiny
    worst = squares = 0.0
    for start in range(0, wanted.size, _CHUNK):
        ours, theirs = (array[start : start + _CHUNK].astype(wide, copy=False) for array in (found, wanted))
        shares = np.abs(ours - theirs) / (np.abs(theirs) + typical)
        if not math.isfinite(most := shares.max()):
            shares[(ours == theirs) | (np.isnan(ours) & np.isnan(theirs))] = 0
            if not math.isfinite(most := shares.max()):
                return _INCOMPARABLE
        worst, squares = max(worst, float(most)), squares + float(np.einsum("i,i", shares, shares))
    return Deviation(worst, math.sqrt(squares / max(wanted.size, 1)))
