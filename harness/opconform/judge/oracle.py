"""What a call should give: the spec's reference, run with error bounds where the result is rounded."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np

from opconform.definitions.estimates import rounded_to
from opconform.errors import InputError, OperatorError
from opconform.judge.bounds import Allowances, Arithmetic, Bounded, NoRule
from opconform.judge.bounds.arithmetic import HEADROOM, Journal
from opconform.judge.bounds.array import History
from opconform.judge.bounds.choices import Choices, Chooser, Ranking
from opconform.judge.bounds.estimate import Estimate
from opconform.judge.following import followed
from opconform.judge.integer_ties import ChoosingArray
from opconform.judge.noise import Noisy, NoisyArithmetic
from opconform.judge.typical import ErrorScale, look_random
from opconform.spec.evaluation import evaluate_plainly, number_positions, value_positions
from opconform.spec.expression import TensorInfo
from opconform.spec.formula import if_followed
from opconform.spec.functions import apply, describe
from opconform.spec.openness import open_elements
from opconform.spec.plan import Plan, densified
from opconform.spec.schema import OUTPUTS
from opconform.tensors.containers import (
    Array,
    Tensor,
    storage_of,
    values_of,
    with_values,
)
from opconform.tensors.convert import to_dense
from opconform.tensors.dtypes import cast, compute_dtype, is_float, is_narrow
from opconform.tensors.text import shape_text
from opconform.tracing.integers import Integers
from opconform.tracing.stand_in import centre, freed

# A float64 case is judged in long double if it has at most the first number of input values. Up to the second
# number, long double is tried after float64 has rejected the result.
_EXTENDED_AT_ONCE, _EXTENDED_AT_MOST = 20_000, 1 << 23
# Near this argument, exp overflows in float64.
_MAY_OVERFLOW = 700
_SAMPLES = 8
_KEPT_ORDERED = 1 << 22
_SHORT_SUM = 8
"""Up to this many terms, the sound bound is the sharper test."""
Outputs = tuple[Tensor | None, ...]
Form = tuple[Callable[..., Any], dict[str, Any], Arithmetic | None]
"""One accepted way to compute a result: a formula, its attributes, and its arithmetic (None if integer)."""


class Oracle:
    """The expected outputs of one call, in each form that the spec accepts.

    `before` holds, for each output that is accumulated into, its old content. If the call falls back,
    the expected outputs are dense whatever their storage type. With a `refusal` there are none.
    """

    def __init__(
        self,
        plan: Plan,
        inputs: Sequence[Tensor],
        before: Outputs,
        allowances: Allowances,
        refusal: str | None = None,
    ) -> None:
        self.plan = plan
        self._native = plan if plan.rule else densified(plan)
        self._inputs = inputs if plan.rule else [to_dense(tensor) for tensor in inputs]
        self._before = before
        self._allowances = allowances
        self._forms = self._list_forms()
        self._open = None if refusal else open_elements(plan, self._inputs)
        self._start({}, self._open)
        self.refusal = refusal
        try:
            if refusal is None:
                self.outputs(0)
        except OperatorError as error:
            self.refusal = str(error)

    def _start(self, choosers: dict[int, Chooser], unsettled: list[Array] | None) -> None:
        self._choosers = choosers
        self.unsettled = unsettled
        """For each output, the elements that depend on a tie whose resolution could not be inferred."""
        self._outputs: dict[int, Outputs] = {}
        self._scales: dict[tuple[int, int], list[ErrorScale | None]] = {}
        self._ordered: dict[object, tuple[Array, list[Ranking]]] = {}
        self._followed: Oracle | None = None
        self.journal = Journal()

    @property
    def form_count(self) -> int:
        return len(self._forms)

    def outputs(self, form: int) -> Outputs:
        """The expected outputs in one form. Forms after the first are needed only if the first rejects."""
        if form not in self._outputs:
            function, attrs, arithmetic = self._forms[form]
            arithmetic = arithmetic and arithmetic.for_a_run(Choices(self._choosers))
            if arithmetic is None and self._choosers:
                results = self._chosen(self._choosers)[0]
            else:
                results = self._evaluate(function, attrs, arithmetic, Bounded)
            if arithmetic and self._allowances.precision.has_extra:
                results = tuple(self._widened(result, arithmetic) for result in results)
            self._outputs[form] = results
            self.journal = arithmetic.journal if arithmetic and not form else self.journal
        return self._outputs[form]

    @cached_property
    def has_error_scale(self) -> bool:
        """Whether the test of typical error applies, and can tell more than the sound bound."""
        if (
            self.journal.longest_sum <= _SHORT_SUM
            and self.journal.sums < 2
            and not self.journal.rounds_narrowly
        ):
            return False
        is_open = self.plan.operator.direction.accuracy.non_finite == "open"
        return look_random(self._floats) and not (is_open and any(np.isinf(x).any() for x in self._floats))

    def error_scale(self, form: int, output: int, batches: int) -> ErrorScale | None:
        """An output's typical error, from this many batches of samples. None if it is not rounded."""
        for batch in (batch for batch in range(batches) if (form, batch) not in self._scales):
            results, _ = self._sampled(form, self._choosers, _SAMPLES, batch)
            with np.errstate(all="ignore"):
                self._scales[form, batch] = [
                    ErrorScale.of(values, info.dtype)
                    if info and is_float(info.dtype) and isinstance(values := values_of(result), Noisy)
                    else None
                    for info, result in zip(self.plan.outputs, results, strict=True)
                ]
        scales = [scale for batch in range(batches) if (scale := self._scales[form, batch][output])]
        return ErrorScale.pooled(scales) if len(scales) > 1 else next(iter(scales), None)

    def extra(self, value: Array) -> Any:
        """What the caller's `atol` and `rtol` add to the allowance of each element."""
        precision = self._allowances.precision
        if not precision.has_extra:
            return 0.0
        return precision.atol * self._growth + precision.rtol * np.where(np.isfinite(value), np.abs(value), 0)

    @property
    def nan_may_spread(self) -> bool:
        """Whether a right algorithm could give NaN or an infinity where the reference does not."""
        if self._allowances.precision.has_extra and self.journal.sums + self.journal.selects:
            # An algorithm that needs `atol` or `rtol`, such as Winograd's, mixes neighbouring elements.
            limit = float(np.finfo(np.float32).max) / HEADROOM**2
            if self._growth > limit or not all(np.isfinite(x).all() for x in self._floats):
                return True
        return self.journal.nan_may_spread

    def following(self, observed: Outputs) -> "Oracle | None":
        """The oracle for the choices that the kernel made at ties. None if the reference met no tie."""
        rankings = self.journal.choices.rankings if is_float(self.plan.dtype) else self._integer_rankings
        if self._choosers or not any(ranking.open_places.any() for ranking in rankings):
            return None
        expected, found = (
            [np.asarray(centre(to_dense(tensor))) for tensor in side if tensor is not None]
            for side in (self.outputs(0), observed)
        )
        if [array.shape for array in expected] != [array.shape for array in found]:
            return None
        if self.has_error_scale:
            rankings = list(map(_with_lesser_tolerance, rankings, self._typical_rankings))
        choosers, unsettled = followed(rankings, expected, found, self._flat_values)
        if self._followed is None or self._followed._choosers != choosers:
            parts = iter(np.split(unsettled, np.cumsum([array.size for array in found])))
            self._followed = other = copy(self)
            masks: list[Any] = [next(parts) if info else None for info in self.plan.outputs]
            if self._open:
                masks = [
                    own if mask is None else mask | own for mask, own in zip(masks, self._open, strict=True)
                ]
            other._start(choosers, masks)
            other.outputs(0)
        return self._followed

    @cached_property
    def _integer_rankings(self) -> list[Ranking]:
        """The orderings of a call on integers. Ties are not followed in exact, sparse or `add` calls."""
        is_dense = all(info.stype == "dense" for info in (*self.plan.inputs, *self.plan.outputs) if info)
        is_plain = is_dense and all(old is None for old in self._before)
        if self.plan.operator.direction.accuracy.exact or not is_plain:
            return []
        return if_followed(lambda: self._chosen({})[1]) or []

    def _chosen(self, choosers: dict[int, Chooser]) -> tuple[Outputs, list[Ranking]]:
        """The results of a call on integers, with these orders in place of the reference's own."""
        assert self._native is not None
        choices = Choices(choosers)
        inputs = [ChoosingArray.of(array.copy(), choices) for array in self._inputs]
        results = apply(self.plan.operator.reference(self._native.rule), inputs, self._native.attrs)
        pairs = zip(self.plan.outputs, results, strict=True)
        return tuple(info and cast(result, info.dtype) for info, result in pairs), choices.rankings

    @cached_property
    def _typical_rankings(self) -> list[Ranking]:
        return self._sampled(0, {}, _SAMPLES, 0)[1]

    def _flat_values(self, choosers: dict[int, Chooser]) -> tuple[Array, list[Ranking]]:
        """Evaluate with these choosers. Every mutant tries the same orders, so results are cached."""
        if found := self._ordered.get(key := tuple(choosers.items())):
            return found
        results, rankings = (
            self._sampled(0, choosers, 0, 0) if is_float(self.plan.dtype) else self._chosen(choosers)
        )
        arrays = [np.ravel(centre(to_dense(result))) for result in results if result is not None]
        found = np.concatenate(arrays, dtype=np.float64), rankings
        size = found[0].size + sum(ranking.keys.size for ranking in rankings)
        if size * len(self._ordered) < _KEPT_ORDERED:
            self._ordered[key] = found
        return found

    def _sampled(
        self, form: int, choosers: dict[int, Chooser], samples: int, seed: int
    ) -> tuple[Outputs, list[Ranking]]:
        function, attrs, arithmetic = self._forms[form]
        assert arithmetic is not None
        noisy = NoisyArithmetic(arithmetic, Choices(choosers), samples, seed)
        return self._evaluate(function, attrs, noisy, Noisy), noisy.journal.choices.rankings

    @cached_property
    def _floats(self) -> list[Array]:
        tensors = (self._inputs[at] for at in number_positions(self.plan.operator))
        return [values_of(tensor) for tensor in tensors if is_float(tensor.dtype)]

    @cached_property
    def _growth(self) -> float:
        largest = (float(np.abs(x[np.isfinite(x)]).max(initial=0)) for x in self._floats)
        return min(math.prod(max(size / self._allowances.precision.ordinary, 1) for size in largest), 1e300)

    def _widened(self, result: Tensor | None, arithmetic: Arithmetic) -> Tensor | None:
        if result is None or not is_float(result.dtype):
            return result
        values = Bounded.lift(values_of(result), arithmetic)
        radius = values.tolerance() + np.where(np.isfinite(values.value), self.extra(values.value), 0)
        return with_values(result, Bounded(values.value, radius, History(steps=1), arithmetic))

    def _list_forms(self) -> list[Form]:
        if self._native is None:
            raise InputError(f"{self.plan.signature} falls back, but its spec has no dense rule")
        operator, attrs = self.plan.operator, self._native.attrs
        functions, settings = [operator.reference(self._native.rule)], [attrs]
        if is_float(self.plan.dtype):
            functions += operator.equivalents(self._native.rule)
            if is_narrow(self.plan.dtype):
                scalars = [name for name, kind in operator.spec.attributes.items() if kind.type == "scalar"]
                rounded = {name: float(cast(attrs[name], self.plan.dtype)) for name in scalars}
                settings += [attrs | rounded] if any(rounded[name] != attrs[name] for name in scalars) else []
        forms = product(self._arithmetics(), functions, settings)
        return [(function, numbers, arithmetic) for arithmetic, function, numbers in forms]

    def _arithmetics(self) -> Sequence[Arithmetic | None]:
        if not is_float(self.plan.dtype):
            return [None]
        arrays = [values_of(tensor) for tensor in self._inputs]
        size = sum(array.size for array in arrays)
        accuracy = self.plan.operator.direction.accuracy
        of = partial(
            Arithmetic.of,
            self.plan.dtype,
            self._allowances,
            accuracy.overflow == "frees",
            any_algorithm=accuracy.non_finite != "match" and accuracy.overflow == "frees",
        )
        if size <= _EXTENDED_AT_ONCE:
            return [of(False)]
        # A float64 oracle overflows where the kernel may, and cannot tell that from a true infinity.
        may_overflow = (
            compute_dtype(self.plan.dtype) == np.float64
            and not accuracy.exact
            and size <= _EXTENDED_AT_MOST
            and any((np.abs(array) > _MAY_OVERFLOW).any() for array in arrays if is_float(array.dtype))
        )
        return [of(True), of(False)] if may_overflow else [of(True)]

    def _evaluate(
        self,
        function: Callable[..., Any],
        attrs: dict[str, Any],
        arithmetic: Arithmetic | None,
        kind: type[Estimate],
    ) -> Outputs:
        assert self._native is not None
        operator = self.plan.operator
        with np.errstate(all="ignore"):
            try:
                if operator.direction.accuracy.exact or arithmetic is None:
                    results = evaluate_plainly(operator, self._native.rule, self._inputs, attrs)
                else:
                    results = self._estimated(function, attrs, arithmetic, kind)
                if OUTPUTS in attrs:
                    results += (None,) * (len(self.plan.outputs) - len(results))
                self._require_planned_shapes(results)
            except (OperatorError, MemoryError):
                raise
            except Exception as error:
                raise InputError(self._complaint(error)) from error
            return tuple(
                info and (result if old is None else _accumulated(old, result, arithmetic, kind))
                for info, result, old in zip(self.plan.outputs, results, self._before, strict=True)
            )

    def _complaint(self, error: Exception) -> str:
        plan = self.plan
        shapes = ", ".join(shape_text(info.shape) for info in plan.inputs)
        # NumPy wraps what is raised while it fills a plain array.
        cause = error.__cause__ if isinstance(error.__cause__, NoRule) else error
        text = describe(cause.with_traceback(error.__traceback__)).removeprefix("NoRule: ")
        if not isinstance(cause, NoRule) and any(info.size == 0 for info in plan.inputs):
            text += "\n  If the operator takes no empty tensor, say so under the spec's `requires`."
        elif "Bounded" in text or "Traced" in text:
            text += "\n  A reference gets arrays that carry error bounds, so it must be written in NumPy."
        return f"the reference of {plan.signature} failed on {plan.dtype}, shapes {shapes}: {text}"

    def _require_planned_shapes(self, results: Outputs) -> None:
        assert self._native is not None
        for info, result in zip(self._native.outputs, results, strict=True):
            if info and (
                result is None or (storage_of(result), tuple(result.shape)) != (info.stype, info.shape)
            ):
                found = "None" if result is None else f"{storage_of(result)} {tuple(result.shape)}"
                raise ValueError(f"its result is {found}, but the spec says {info.stype} {info.shape}")

    def _estimated(
        self,
        function: Callable[..., Any],
        attrs: dict[str, Any],
        arithmetic: Arithmetic,
        kind: type[Estimate],
    ) -> Outputs:
        inputs, operator = list(self._inputs), self.plan.operator
        policy, has_infinity = operator.direction.accuracy.non_finite, False
        for at in number_positions(operator):
            given = values_of(inputs[at])
            if not is_float(given.dtype) and at not in value_positions(operator):
                inputs[at] = with_values(inputs[at], Integers.of(given.copy(), kind.lift(0, arithmetic)))
                continue
            values = kind.lift(given, arithmetic)
            if policy == "open":
                values = freed(values, ~np.isfinite(values.value))
            values.is_wide = not is_narrow(given.dtype)
            has_infinity |= policy == "defined" and bool(np.isinf(values.value).any())
            inputs[at] = with_values(inputs[at], values)
        numbers = {
            name: kind.lift(value, arithmetic) for name, value in attrs.items() if isinstance(value, float)
        }
        results = apply(function, inputs, attrs | numbers, self._inputs)
        results = tuple(map(_as_stored, results, (*self.plan.outputs, *[None] * len(results))))
        return tuple(map(_with_free_nans, results)) if has_infinity else results


def _with_lesser_tolerance(sound: Ranking, typical: Ranking) -> Ranking:
    return Ranking(sound.keys, np.minimum(sound.tolerance, typical.tolerance), sound.axis, sound.cuts)


def _accumulated(old: Tensor, result: Tensor, arithmetic: Arithmetic | None, kind: type[Estimate]) -> Tensor:
    if arithmetic is None or not is_float(old.dtype):
        return to_dense(old) + to_dense(result)
    # A kernel may finish its result, in the tensor's own type, before it adds.
    return kind.lift(to_dense(result), arithmetic).may_round() + to_dense(old)


def _as_stored(result: Tensor | None, info: TensorInfo | None) -> Tensor | None:
    """A float32 result of a float64 call is rounded once more. A 16-bit one's rounding is judged exactly."""
    is_float32 = info is not None and info.dtype == "float32" and isinstance(result, Estimate)
    return rounded_to(result, "float32") if is_float32 else result


def _with_free_nans(result: Tensor | None) -> Tensor | None:
    values = values_of(result)
    return (
        with_values(result, freed(values, np.isnan(values.value))) if isinstance(values, Bounded) else result
    )
