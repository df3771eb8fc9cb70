"""A diagnosis as an entry of the results."""

import re

from opconform.backend.claims import Route
from opconform.cases.case import Case
from opconform.cases.case_file import encode_case
from opconform.check.backends import LoadedBackend
from opconform.check.diagnosis import Diagnosis
from opconform.describing.error_map import error_map_of
from opconform.describing.grid import grid_of
from opconform.describing.manual import kernel_signature
from opconform.describing.snippet import snippet
from opconform.judge.verdict import Verdict
from opconform.results.model import Failure, Grid
from opconform.tensors.containers import Tensor, arrays_of, is_sparse, values_of
from opconform.tensors.dtypes import dtype_name
from opconform.tensors.records import encode_tensor
from opconform.tensors.text import tensor_text

_MOST_VALUES_SHOWN = 400
_MOST_GRIDS = 12
_LAYOUT_NOTES = {
    "offset": "starts one element past an aligned address",
    "distant": "a view whose last row lies over 2³² elements after its first",
}


def failure_of(
    diagnosis: Diagnosis, backend: LoadedBackend, route: Route, keeps_case: bool = True
) -> Failure:
    case, verdict = diagnosis.case, diagnosis.verdict
    clues = [clue.sentence for clue in diagnosis.clues]
    if route.densifies:
        clues.append("The dense kernel failed; the harness had made the inputs dense for it.")
    if re.match(
        rf"raised TypeError: \S*{re.escape(route.claim.function)}\(\) (takes|missing|got)", verdict.message
    ):
        clues = [f"The kernel does not fit. Write {kernel_signature(case.operator)}"]
    conditions = dict.fromkeys(clue.condition for clue in diagnosis.clues if clue.condition)
    return Failure(
        id="",
        backend=backend.name,
        op=case.operator.name,
        storage=list(case.plan.storage),
        dtypes=[case.plan.dtype],
        status=verdict.status,  # type: ignore[arg-type]
        kind=verdict.kind,
        kernel=f"{route.claim.function}#{route.claim.number}",
        request=case.request_text(),
        precision=backend.precision.name,
        message=verdict.message,
        tensors=_call_lines(case),
        grids=_grids(case, verdict),
        error_map=error_map_of(verdict),
        clues=clues,
        condition=" and ".join(f"({text})" if " or " in text else text for text in conditions),
        case=encode_case(case) if keeps_case else None,
        expected=_if_small(verdict.expected),
        observed=_if_small(verdict.observed),
        snippet=snippet(case, backend.source.given, verdict) if keeps_case else None,
    )


def _if_small(tensor: Tensor | None) -> dict[str, object] | None:
    if tensor is None or max(values_of(tensor).size, *tensor.shape[:1], 0) > _MOST_VALUES_SHOWN:
        return None
    return encode_tensor(tensor)


def _shown(case: Case) -> list[tuple[str, Tensor, list[str]]]:
    """The inputs, and what the outputs held before: each with its label, and what is unusual about it."""
    operator = case.operator
    tensors = dict(zip(operator.inputs, case.inputs, strict=True))
    tensors |= {operator.outputs[at]: to.old for at, to in case.destinations.items() if to.old is not None}
    shown = []
    for name, tensor in tensors.items():
        label = name if name in operator.inputs else f"{name if operator.returns_tuple else 'out'} before"
        shown.append((label, tensor, _peculiarities(case, name, tensor)))
    return shown


def _peculiarities(case: Case, name: str, tensor: Tensor) -> list[str]:
    notes = (
        ["int32 indices"]
        if is_sparse(tensor) and min(array.itemsize for array in arrays_of(tensor)[1:]) == 4
        else []
    )
    if layout := case.layouts.get(name):
        notes.append(_LAYOUT_NOTES.get(layout, f"a {layout} view"))
    if case.twin and case.twin.name == name:
        notes.append(f"the memory of {case.twin.of}" + ", transposed" * case.twin.transposed)
    return notes


def _call_lines(case: Case) -> list[tuple[str, str]]:
    lines = []
    for label, tensor, notes in _shown(case):
        if dtype_name(tensor.dtype) != case.plan.dtype:
            notes.insert(0, dtype_name(tensor.dtype))
        lines.append((label, tensor_text(tensor) + (f"  ({', '.join(notes)})" if notes else "")))
    return lines + [(name, repr(value)) for name, value in case.plan.attrs.items()]


def _grids(case: Case, verdict: Verdict) -> list[Grid]:
    grids = [
        grid_of(label, tensor, "given", verdict.wrong, notes)
        for label, tensor, notes in _shown(case)[:_MOST_GRIDS]
    ]
    if verdict.expected is not None:
        grids.append(grid_of("expected", verdict.expected, "expected", verdict.wrong))
    if verdict.observed is not None:
        grids.append(grid_of("observed", verdict.observed, "observed", verdict.wrong))
    return grids
