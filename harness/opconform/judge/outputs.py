"""The verdict on a kernel's outputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform.backend.staging import POISON
from opconform.judge.bounds import Bounded
from opconform.judge.oracle import Oracle, Outputs
from opconform.judge.structure import require_form, values_on_pattern
from opconform.judge.values import mismatches
from opconform.judge.verdict import Accuracy, Fault, Verdict
from opconform.tensors.containers import Array, Tensor, arrays_of, values_of, with_values
from opconform.tensors.convert import coordinates
from opconform.tensors.dtypes import cast


def judge_outputs(oracle: Oracle, observed: Outputs, requests: Sequence[str], prefilled: Outputs) -> Verdict:
    plan, accuracy, trivial = oracle.plan, Accuracy(), True
    for at, (info, tensor, expected) in enumerate(
        zip(plan.outputs, observed, oracle.outputs(0), strict=True)
    ):
        name = plan.operator.outputs[at] if plan.operator.returns_tuple else "out"
        try:
            if info is None:
                if tensor is not None:
                    raise Fault("storage", f"{name} is not asked for, so it must be None")
            elif requests[at] == "null":
                expected = prefilled[at]
                _require_untouched(name, tensor, expected)
            else:
                require_form(name, tensor, info)
                accuracy.include(_judge_values(name, oracle, at, tensor))
                trivial = trivial and _is_trivial(values_of(expected))
        except Fault as fault:
            shown = info and with_values(expected, _rounded(values_of(expected), info.dtype))
            well_formed = fault.kind not in ("structure", "storage", "request")
            found = tensor if well_formed else None
            return Verdict("fail", fault.kind, str(fault), expected=shown, observed=found, wrong=fault.wrong)
    return Verdict("pass", accuracy=accuracy, trivial=trivial)


def _rounded(values: Any, dtype: str) -> Array:
    return cast(values.value if isinstance(values, Bounded) else values, dtype)


def _is_trivial(values: Any) -> bool:
    """The first few elements mostly settle it."""
    if isinstance(values, Bounded):
        parts = (values.value.flat[:64], values.radius.flat[:64]), (values.value, values.radius)
        return all((np.abs(value) <= radius).all() for value, radius in parts)
    return not (values.flat[:64].any() or values.any())


def _require_untouched(name: str, observed: Tensor, before: Tensor) -> None:
    def content(tensor: Tensor) -> list[object]:
        values, *indices = arrays_of(tensor)
        # A library may hold its copy of the indices in another width.
        positions = (array.astype(np.int64).tobytes() for array in indices)
        return [type(tensor), tuple(tensor.shape), values.tobytes(), *positions]

    if content(observed) != content(before):
        raise Fault("request", f"{name} was changed, but the request 'null' touches nothing")


def _judge_values(name: str, oracle: Oracle, output: int, observed: Tensor) -> Accuracy:
    rule, expected = oracle.plan.rule, oracle.outputs(0)[output]
    may_omit = rule is not None and rule.pattern == "within"
    stores = (rule and rule.stores) or "what its input stores"
    found = values_on_pattern(name, observed, expected, may_omit, stores)
    # A zero that was left out has no sign.
    signed_zeros = oracle.plan.operator.direction.accuracy.signed_zeros and found is values_of(observed)
    wrong, accuracy = mismatches(values_of(expected), found, signed_zeros)
    for form in range(1, oracle.form_count):
        if len(wrong):
            other = values_of(oracle.outputs(form)[output]).reshape(-1)[wrong]
            still_wrong, part = mismatches(other, found.reshape(-1)[wrong], signed_zeros)
            wrong, part.elements = wrong[still_wrong], 0
            accuracy.include(part)
    if len(wrong):
        raise _value_fault(name, expected, found, wrong)
    return accuracy


def _value_fault(name: str, expected: Tensor, found: Array, wrong: Array) -> Fault:
    values = values_of(expected)
    wanted, seen = values.reshape(-1)[wrong], found.reshape(-1)[wrong]
    centre = _rounded(wanted, found.dtype)
    allowance = wanted.allowance() if isinstance(wanted, Bounded) else np.zeros(len(wrong))
    with np.errstate(all="ignore"):
        errors = np.abs(
            seen.astype(np.longdouble) - (wanted.value if isinstance(wanted, Bounded) else wanted)
        )
    worst = int(np.argmax(np.where(np.isfinite(errors), errors, -1)))
    finite = bool(np.isfinite(errors[worst]))
    where = ", ".join(map(str, coordinates(expected, int(wrong[worst]))))
    message = f"{name}[{where}] is {seen[worst]!s}, expected "
    if allowance[worst] and finite:
        message += f"{centre[worst]!s} ± {float(allowance[worst]):.2g}, off by {float(errors[worst]):.2g}"
    else:
        message += f"{'' if allowance[worst] else 'exactly '}{centre[worst]!s}"
    message += f" ({len(wrong)} of {found.size} elements differ)"
    kind = "value" if finite else "non-finite"
    if found.itemsize > 1 and set(seen[worst].tobytes()) == {POISON}:
        kind = "memory"
        message += ". That is filler from memory that was never written, or is out of bounds"
    marks = np.zeros(found.shape, np.int8)
    marks.flat[wrong], marks.flat[wrong[worst]] = 1, 2
    return Fault(kind, message, with_values(expected, marks))
