"""The verdict on a kernel's outputs."""

import math
from collections.abc import Sequence

import numpy as np

from opconform.judge.bounds import Bounded
from opconform.judge.mismatch import typical_fault, value_fault
from opconform.judge.oracle import Oracle, Outputs
from opconform.judge.structure import require_form, values_on_pattern
from opconform.judge.typical import Departure, departure
from opconform.judge.values import mismatches
from opconform.judge.verdict import ErrorSummary, Fault, Verdict
from opconform.tensors.containers import Array, Tensor, arrays_of, values_of, with_values
from opconform.tensors.dtypes import cast, is_float, spacing
from opconform.tracing.stand_in import centre

_CONFIRMING_BATCHES = 4
"""One batch of samples can underestimate an element's error, so a failure is confirmed with this many."""
_CLEARLY_WRONG = 1000
"""A result whose bias is this many times its limit fails without further samples."""


def judge_outputs(
    oracle: Oracle, observed: Outputs, requests: Sequence[str], prefilled: Outputs, confirms: bool = True
) -> Verdict:
    """Judge a call's outputs. Without `confirms`, one batch of samples decides on typical error."""
    batches = _CONFIRMING_BATCHES if confirms else 1
    with np.errstate(all="ignore"):
        verdict = _judge_as_chosen(oracle, observed, requests, prefilled, batches)
        if verdict.family == "value" and (other := oracle.following(observed)):
            return _judge_as_chosen(other, observed, requests, prefilled, batches)
    return verdict


def _judge_as_chosen(
    oracle: Oracle, observed: Outputs, requests: Sequence[str], prefilled: Outputs, batches: int
) -> Verdict:
    plan, accuracy, trivial = oracle.plan, ErrorSummary(), True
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
                accuracy.include(_judge_values(name, oracle, at, tensor, batches))
                trivial = trivial and _zeros_pass(oracle, at, info.dtype)
        except Fault as fault:
            return Verdict(
                "fail",
                fault.kind,
                str(fault),
                expected=info and with_values(expected, cast(centre(values_of(expected)), info.dtype)),
                observed=None if fault.kind in ("structure", "storage", "request") else tensor,
                wrong=fault.wrong,
                excess=fault.excess,
            )
    return Verdict("pass", accuracy=accuracy, trivial=trivial)


def _zeros_pass(oracle: Oracle, output: int, dtype: str) -> bool:
    """Whether an output of zeros would pass. The first few elements usually show that it would not."""
    values = values_of(oracle.outputs(0)[output])
    if oracle.unsettled and oracle.plan.operator.direction.accuracy.open:
        values = values.reshape(-1)[~oracle.unsettled[output]]
        if isinstance(values, Bounded):
            return bool(((np.abs(values.value) <= values.tolerance()) | (values.radius == np.inf)).all())
    if not isinstance(values, Bounded):
        return not (values.flat[:64].any() or values.any())
    if (np.abs(values.value.flat[:64]) > 2 * values.radius.flat[:64]).any():
        return False
    if not ((np.abs(values.value) <= values.tolerance()) | (values.radius == np.inf)).all():
        return False
    found = oracle.has_error_scale and _departure(oracle, 0, output, np.zeros(values.shape, dtype), 1)
    return not found or found.share <= 1


def _require_untouched(name: str, observed: Tensor, before: Tensor) -> None:
    def content(tensor: Tensor) -> list[object]:
        values, *indices = arrays_of(tensor)
        # A library may hold its copy of the indices in another width.
        positions = (array.astype(np.int64).tobytes() for array in indices)
        return [type(tensor), tuple(tensor.shape), values.tobytes(), *positions]

    if content(observed) != content(before):
        raise Fault("request", f"{name} was changed, but the request 'null' touches nothing")


def _judge_values(name: str, oracle: Oracle, output: int, observed: Tensor, batches: int) -> ErrorSummary:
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
    if len(wrong) and len(wrong := wrong[~_excused(oracle, output, found.reshape(-1))[wrong]]):
        raise value_fault(name, expected, found, wrong)
    values = values_of(expected)
    if not isinstance(values, Bounded) or not is_float(found.dtype):
        if oracle.unsettled:
            accuracy.freed = max(accuracy.freed, int(np.count_nonzero(oracle.unsettled[output])))
        return accuracy
    typical = _typical_departure(oracle, output, found, batches)
    if typical and typical.share > 1:
        raise typical_fault(name, expected, found, typical)
    accuracy.share_of_typical = typical.share if typical else None
    if oracle.journal.sums > 1 or oracle.unsettled:
        accuracy.freed = _unjudged(oracle, output, values, typical)
    return accuracy


def _excused(oracle: Oracle, output: int, found: Array) -> Array:
    """The elements that are not judged, because right algorithms differ on them."""
    excused = oracle.unsettled[output] if oracle.unsettled else np.zeros(found.size, bool)
    return excused | ~np.isfinite(found) if oracle.nan_may_spread else excused


def _unjudged(oracle: Oracle, output: int, values: Bounded, typical: Departure | None) -> int:
    """Count the elements that neither test judged, such as those whose bound exceeds the largest output."""
    size = np.abs(values.value[np.isfinite(values.value)]).max(initial=0)
    unjudged = (values.tolerance() > (size or 1)).reshape(-1) & ~(typical.judged if typical else np.False_)
    return int(np.count_nonzero(unjudged | (oracle.unsettled[output] if oracle.unsettled else False)))


def _typical_departure(oracle: Oracle, output: int, found: Array, batches: int) -> Departure | None:
    """The departure from the first form that passes, or else from the first form of all.

    It is None where the test of typical error does not apply.
    """
    if not oracle.has_error_scale or _is_plainly_accurate(oracle, output, found):
        return None
    nearest = None
    for form in range(oracle.form_count):
        own = _departure(oracle, form, output, found, 1)
        if own and own.share > 1 and own.bias < _CLEARLY_WRONG:
            own = _departure(oracle, form, output, found, batches)
        if own is None or own.share <= 1:
            return own
        nearest = nearest or own
    return nearest


def _is_plainly_accurate(oracle: Oracle, output: int, found: Array) -> bool:
    """Whether the errors are so small that no samples need to be drawn.

    In a formula with a single sum, the typical error is at least a known fraction of the sound bound.
    """
    values, journal = values_of(oracle.outputs(0)[output]), oracle.journal
    if journal.sums > 1 or journal.rounds_narrowly:
        return False
    least = values.radius / (16 * math.sqrt(journal.longest_sum)) + spacing(values.value, found.dtype)
    return bool((np.abs(found.astype(values.value.dtype) - values.value) <= least).all())


def _departure(oracle: Oracle, form: int, output: int, found: Array, batches: int) -> Departure | None:
    scale, found = oracle.error_scale(form, output, batches), found.reshape(-1)
    if scale is None:
        return None
    value = centre(values_of(oracle.outputs(form)[output])).reshape(-1)
    skipped = _excused(oracle, output, found)
    if form:
        # Elements may each match a different form. The sound bound has judged those that are not finite.
        skipped = skipped | ~np.isfinite(centre(values_of(oracle.outputs(0)[output])).reshape(-1))
    return departure(scale, value, found, oracle.extra(value), skipped)
