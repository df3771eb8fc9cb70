"""A diagnosis as an entry of the results."""

from opconform.backend.claims import Route
from opconform.backend.staging import STRIDED
from opconform.cases.case import Case
from opconform.cases.case_file import encode_case
from opconform.check.diagnosis import Diagnosis
from opconform.check.snippet import snippet
from opconform.check.subject import Subject
from opconform.results.model import Failure
from opconform.tensors.containers import Tensor, is_sparse, values_of
from opconform.tensors.dtypes import dtype_name
from opconform.tensors.records import encode_tensor
from opconform.tensors.text import tensor_text

_MOST_VALUES_SHOWN = 400


def failure_of(diagnosis: Diagnosis, subject: Subject, route: Route) -> Failure:
    case, verdict = diagnosis.case, diagnosis.verdict
    clues = [clue.sentence for clue in diagnosis.clues]
    if route.densifies:
        clues.append("The dense kernel failed; the harness had made the inputs dense for it.")
    conditions = dict.fromkeys(clue.condition for clue in diagnosis.clues if clue.condition)
    return Failure(
        id="",
        backend=subject.name,
        op=case.operator.name,
        storage=list(case.plan.storage),
        dtypes=[case.plan.dtype],
        status=verdict.status,  # type: ignore[arg-type]
        kind=verdict.kind,
        kernel=f"{route.claim.function}#{route.claim.number}",
        request=case.request_text(),
        message=verdict.message,
        tensors=_call_lines(case),
        clues=clues,
        condition=" and ".join(f"({text})" if " or " in text else text for text in conditions),
        case=encode_case(case),
        expected=_if_small(verdict.expected),
        observed=_if_small(verdict.observed),
        snippet=snippet(case, subject.source.given, verdict),
    )


def _if_small(tensor: Tensor | None) -> dict[str, object] | None:
    if tensor is None or max(values_of(tensor).size, *tensor.shape[:1], 0) > _MOST_VALUES_SHOWN:
        return None
    return encode_tensor(tensor)


def _call_lines(case: Case) -> list[tuple[str, str]]:
    operator = case.operator
    tensors = dict(zip(operator.inputs, case.inputs, strict=True))
    tensors |= {operator.outputs[at]: to.old for at, to in case.destinations.items() if to.old is not None}
    lines = []
    for name, tensor in tensors.items():
        notes = [dtype_name(tensor.dtype)] if dtype_name(tensor.dtype) != case.plan.dtype else []
        if is_sparse(tensor) and tensor.indices.dtype.itemsize == 4:
            notes.append("int32 indices")
        if layout := case.layouts.get(name):
            notes.append(
                f"a {layout} view" if layout in STRIDED else "starts one element past an aligned address"
            )
        if case.twin and case.twin.name == name:
            notes.append(f"the memory of {case.twin.of}" + ", transposed" * case.twin.transposed)
        label = name if name in operator.inputs else f"{name if operator.returns_tuple else 'out'} before"
        lines.append((label, tensor_text(tensor) + (f"  ({', '.join(notes)})" if notes else "")))
    return lines + [(name, repr(value)) for name, value in case.plan.attrs.items()]
