"""Testing the test: whether a check's cases would refuse cheap mutants of the reference."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from opconform.cases.case import Case
from opconform.judge.oracle import Oracle, Outputs
from opconform.judge.outputs import judge_outputs
from opconform.judge.verdict import Verdict
from opconform.spec.evaluation import evaluate_plainly
from opconform.spec.formula import if_followed
from opconform.spec.plan import info_of
from opconform.tensors.containers import Tensor, values_of, with_values
from opconform.tensors.dtypes import cast, compute_dtype, finfo, is_float
from opconform.tensors.memory import same_bytes
from opconform.tracing.stand_in import centre

_ERRORS = [float(f"{digit}e{power}") for power in range(-16, 0) for digit in (1, 2, 5)]
_MODERATE = 1e4
_MOST_SCALED, _MOST_TRIES = 12, 40
_CANCELLED = 1e-12
_MANY = 20_000
_SURELY = 1.5
"""A mutant is judged on few samples of error, so it counts as caught only this far past a limit."""


@dataclass
class Sensitivity:
    """It looks at the cases that a kernel passed, until every mutant is caught or enough have been tried."""

    _caught: set[str] = field(default_factory=set)
    _passed: dict[str, bool] = field(default_factory=dict)
    """For each mutant that passed a case: whether it ever differed from the reference."""
    _smallest: dict[int, int] = field(default_factory=dict)
    """For each output, a place in `_ERRORS`."""
    _tries: int = 0
    _scaled: int = 0
    _size: int = 0
    _is_settled: bool = False

    @property
    def is_blind(self) -> bool:
        """Whether zeros pass every case of moderate values, although the reference does not give zeros."""
        return "zeros" in self.survivors

    @property
    def survivors(self) -> list[str]:
        return [name for name, differs in self._passed.items() if differs and name not in self._caught]

    @property
    def equivalents(self) -> list[str]:
        """The mutants that gave just what the reference gives."""
        return [name for name, differs in self._passed.items() if not differs and name not in self._caught]

    @property
    def smallest_error(self) -> float | None:
        """The least factor by which any one output could be off and be caught."""
        place = max(self._smallest.values(), default=len(_ERRORS))
        return _ERRORS[place] if place < len(_ERRORS) else None

    def look_at(self, label: str, case: Case, oracle: Oracle, verdict: Verdict) -> None:
        # A bias shows better among many elements.
        size = sum(info.size for info in case.plan.outputs if info)
        is_larger = 8 * self._size < size and (size < _MANY or not self._size)
        wants_scale = is_larger or (label == "formula" and self._scaled < _MOST_SCALED)
        wants_mutants = not self._is_settled and self._tries < _MOST_TRIES
        if "zeros" in self._caught and not (wants_scale or wants_mutants):
            return
        if oracle.refusal or case.destinations or not _is_moderate(case):
            return
        exact = tuple(x if x is None else with_values(x, centre(values_of(x))) for x in oracle.outputs(0))
        if verdict.trivial:
            self._note("zeros", any(values_of(x).any() for x in exact if x is not None))
            return
        self._caught.add("zeros")
        if wants_scale:
            self._scaled, self._size = self._scaled + 1, max(self._size, size)
            self._scale(oracle, exact)
        if wants_mutants and oracle.plan.rule:
            self._tries += 1
            self._mutate(case, oracle)

    def _note(self, mutant: str, differs: bool) -> None:
        self._passed[mutant] = self._passed.get(mutant, False) or bool(differs)

    def _scale(self, oracle: Oracle, exact: Outputs) -> None:
        noise = _noise_in(exact)
        for at, info in enumerate(oracle.plan.outputs):
            if info and is_float(info.dtype) and not (np.abs(values_of(exact[at])) <= noise).all():

                def is_caught(error: float, at: int = at) -> bool:
                    return _is_refused(oracle, _as_outputs(oracle, exact, at, 1 + error))

                least = bisect_left(_ERRORS, float(finfo(info.dtype).eps) / 2)
                best = self._smallest.setdefault(at, len(_ERRORS))
                if best > least and is_caught(_ERRORS[best - 1]):
                    self._smallest[at] = bisect_left(_ERRORS, True, least, best - 1, key=is_caught)

    def _mutate(self, case: Case, oracle: Oracle) -> None:
        own = None
        for name, make in _mutants(case, oracle):
            if name in self._caught or (outputs := if_followed(make)) is None:
                continue
            if _is_refused(oracle, outputs):
                self._caught.add(name)
                continue
            own = own or _evaluated(case, case.inputs)
            pairs = ((values_of(a), values_of(b)) for a, b in zip(outputs, own, strict=True) if a is not None)
            # A sparse mutant may store more or fewer zeros.
            alike = (
                same_bytes(a, b)
                or (a.shape == b.shape and np.allclose(a, b, 0, _noise_in(own), equal_nan=True))
                for a, b in pairs
            )
            self._note(name, not all(alike))
        self._is_settled = set(self._passed) <= self._caught


def _noise_in(outputs: Outputs) -> float:
    """What cancels, such as a bias before a normalization, leaves no more than this in float64.

    Subnormal results have lost their precision, so they show nothing either.
    """
    floats = [values_of(x) for x in outputs if x is not None and is_float(x.dtype)]
    cancelled = (_CANCELLED * float(np.abs(x[np.isfinite(x)]).max(initial=0)) for x in floats)
    subnormal = (float(finfo(compute_dtype(x.dtype)).smallest_normal) for x in floats)
    return max([0, *cancelled, *subnormal])


def _is_moderate(case: Case) -> bool:
    arrays = (values_of(tensor) for tensor in case.inputs)
    return all((np.abs(x) <= _MODERATE).all() for x in arrays if is_float(x.dtype))


def _as_outputs(oracle: Oracle, exact: Outputs, scaled: int, factor: float) -> Outputs:
    return tuple(
        info
        and with_values(
            x, cast(values_of(x).astype(float) * factor if at == scaled else values_of(x), info.dtype)
        )
        for at, (info, x) in enumerate(zip(oracle.plan.outputs, exact, strict=True))
    )


def _is_refused(oracle: Oracle, outputs: Outputs) -> bool:
    verdict = judge_outputs(oracle, outputs, ["write"] * len(outputs), (None,) * len(outputs), confirms=False)
    return verdict.failed and (verdict.excess or _SURELY) >= _SURELY


def _evaluated(case: Case, inputs: tuple[Tensor, ...]) -> Outputs:
    results = evaluate_plainly(case.operator, case.plan.rule, inputs, case.plan.attrs)
    return tuple(
        info and with_values(x, np.asarray(values_of(x)))
        for info, x in zip(case.plan.outputs, results, strict=True)
    )


def _mutants(case: Case, oracle: Oracle) -> Iterator[tuple[str, Callable[[], Outputs]]]:
    for at, (name, tensor) in enumerate(zip(case.operator.inputs, case.inputs, strict=True)):
        if oracle.plan.outputs == (info_of(tensor),):
            yield f"returning {name}", partial(tuple, [tensor])
        # A factor is left out by taking it for 1, and a term by taking it for 0.
        for number in (0, 1) if is_float(tensor.dtype) else (0,):
            neutral = with_values(tensor, np.full_like(values_of(tensor), number))
            inputs = (*case.inputs[:at], neutral, *case.inputs[at + 1 :])
            yield f"taking {name} for {number}", partial(_evaluated, case, inputs)
