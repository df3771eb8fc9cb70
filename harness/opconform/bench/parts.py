"""Judging a large call part by part, since an oracle for all of it takes many times its tensors' memory.

No spec says along which axes an operator can be cut. So cuts are guessed from the shapes, and one counts only
if the reference's result for the whole call passes the oracle of every part. Parts can only pass an output.
One that they refuse goes to the oracle of the whole call.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product

from opconform.cases.case import Case
from opconform.errors import InputError, OperatorError
from opconform.judge.bounds import Allowances
from opconform.judge.oracle import Oracle, Outputs
from opconform.judge.outputs import judge_outputs
from opconform.spec.plan import infer, info_of
from opconform.tensors.containers import Tensor, is_sparse, values_of
from opconform.tensors.dtypes import is_float
from opconform.tensors.entries import slices_of

CUT_FROM = 1 << 21
"""The number of values, in inputs and outputs, from which a call is cut."""
_PART_VALUES, _MOST_PARTS = 1 << 17, 64
_MOST_GUESSES, _MOST_TRIES = 256, 4

Axes = tuple[int | None, ...]
"""For each tensor, the axis that is cut. With None, every part gets all of it."""
Entrant = tuple[Outputs, Allowances]
"""Well-formed outputs, and what they are held to."""


@dataclass(frozen=True)
class _Cut:
    given: Axes
    outputs: Axes
    edges: list[int]
    cost: tuple[bool, int]
    """Whether each part goes through a whole sparse matrix, which is slow, and how many values a part has."""


def value_count(tensors: Sequence[Tensor | None]) -> int:
    return sum(values_of(tensor).size for tensor in tensors if tensor is not None)


def passing_in_parts(case: Case, plain: Outputs, entrants: Sequence[Entrant]) -> set[int]:
    """The positions of the entrants that pass in every part. `plain` is the reference's result."""
    plan = case.plan
    is_rounded = is_float(plan.dtype) and not plan.operator.direction.accuracy.exact
    if not (entrants and plan.rule and is_rounded) or value_count((*case.inputs, *plain)) < CUT_FROM:
        return set()
    for cut in sorted(_cuts(case, plain), key=lambda cut: cut.cost)[:_MOST_TRIES]:
        with suppress(OperatorError, InputError):
            if (passing := _passing(case, cut, plain, entrants)) is not None:
                return passing
    return set()


def _passing(case: Case, cut: _Cut, plain: Outputs, entrants: Sequence[Entrant]) -> set[int] | None:
    """None if the parts do not make up the whole."""
    passing = set(range(len(entrants)))
    everyone = (plain, *(outputs for outputs, _ in entrants))
    results = zip(*(_parts(outputs, cut.outputs, cut.edges) for outputs in everyone), strict=True)
    for given, (wanted, *found) in zip(_parts(case.given, cut.given, cut.edges), results, strict=True):
        part = Case(case.operator, given, case.attrs, case.wrt)
        if part.plan.rule != case.plan.rule or part.flaw():
            return None
        for allowances in {entrants[at][1] for at in passing}:
            oracle = Oracle(part.plan, part.inputs, (None,) * len(wanted), allowances)
            if oracle.refusal or not _passes_wholly(part, oracle, wanted):
                return None
            held = (at for at in passing if entrants[at][1] == allowances and entrants[at][0] is not plain)
            passing -= {at for at in held if not _passes_wholly(part, oracle, found[at])}
        if not passing:
            break
    return passing


def _passes_wholly(part: Case, oracle: Oracle, outputs: Outputs) -> bool:
    """An element that a part leaves free may be one that the whole call judges."""
    verdict = judge_outputs(oracle, outputs, [to.request for to in part.outputs], (None,) * len(outputs))
    return verdict.status == "pass" and not verdict.accuracy.freed


def _parts(tensors: Outputs, axes: Axes, edges: list[int]) -> Iterator[Outputs]:
    each = (
        [tensor] * (len(edges) - 1) if axis is None else slices_of(tensor, axis, edges)
        for tensor, axis in zip(tensors, axes, strict=True)
    )
    return zip(*each, strict=True)


def _cuts(case: Case, plain: Outputs) -> Iterator[_Cut]:
    """Those along an axis of the first output whose parts are valid calls."""
    tensors: tuple[Tensor, ...] = (*case.given, *plain)
    for length in dict.fromkeys(next(info for info in case.plan.outputs if info).shape):
        guesses = product(*([*_axes_of(tensor, length), None] for tensor in case.given))
        grain = math.lcm(*(t.extent(t.shape, t.block)[0] for t in tensors if _has_rows(t, length)))
        for given in islice(guesses, _MOST_GUESSES if length > grain else 0):
            if outputs := _output_axes(case, plain, given, length, length - grain):
                cut = value_count(
                    [t for t, a in zip(tensors, (*given, *outputs), strict=True) if a is not None]
                )
                # Each part goes through the tensors that are not cut, so these limit the number of parts.
                uncut = value_count(tensors) - cut
                count = min(max(cut // max(uncut // 4, _PART_VALUES), 2), _MOST_PARTS, length // grain)
                edges = [length // grain * part // count * grain for part in range(count + 1)]
                is_slow = any(
                    a is None and _is_sparse_matrix(t) for t, a in zip(case.given, given, strict=True)
                )
                yield _Cut(given, outputs, edges, (is_slow, uncut + cut // count))


def _has_rows(tensor: Tensor, length: int) -> bool:
    return is_sparse(tensor) and tensor.shape[0] == length


def _axes_of(tensor: Tensor, length: int) -> list[int]:
    shape = tensor.shape[:1] if _is_sparse_matrix(tensor) else tensor.shape
    return [at for at, own in enumerate(shape) if own == length]


def _is_sparse_matrix(tensor: Tensor) -> bool:
    return is_sparse(tensor) and bool(tensor.is_matrix)


def _output_axes(case: Case, plain: Outputs, given: Axes, length: int, shorter: int) -> Axes | None:
    """For each output, the one axis that follows the given ones when they get shorter."""
    infos = [info_of(tensor) for tensor in case.given]
    for at, (own, axis) in enumerate(zip(infos, given, strict=True)):
        if axis is not None:
            infos[at] = replace(own, shape=(*own.shape[:axis], shorter, *own.shape[axis + 1 :]))
    try:
        plan = infer(case.operator, infos, case.attrs, case.wrt)
    except OperatorError:
        return None
    axes: list[int | None] = []
    for tensor, info in zip(plain, plan.outputs, strict=True):
        if tensor is None or info is None:
            axes.append(None)
            continue
        changed = [at for at, (a, b) in enumerate(zip(tensor.shape, info.shape, strict=False)) if a != b]
        if (
            len(changed) != 1
            or changed[0] not in _axes_of(tensor, length)
            or info.shape[changed[0]] != shorter
        ):
            return None
        axes += changed
    return tuple(axes)
