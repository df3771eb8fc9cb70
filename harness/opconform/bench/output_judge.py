"""The verdict on every timed call, although each has inputs of its own and an oracle takes seconds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from opconform.backend.observation import Observation
from opconform.bench.deviation import Deviation, as_specified, deviations
from opconform.bench.parts import Entrant, passing_in_parts, value_count
from opconform.bench.variants import Variant
from opconform.check.backends import LoadedBackend
from opconform.judge.observation import judge_observation
from opconform.judge.oracle import Outputs
from opconform.judge.verdict import Verdict

_WORST_SPREAD, _MEAN_SPREAD = 2.0, 1.25
"""How far a right kernel's deviation commonly differs between two sets of inputs."""
_KEPT_UP_TO = 1 << 22
"""The values of a call whose oracle is worth its memory while other calls are judged."""


@dataclass(frozen=True)
class Doubt:
    """Outputs that an oracle must judge."""

    deviations: list[Deviation]
    entrant: Entrant


class OutputJudge:
    """Judges one backend's outputs on one workload. Only the oracle refuses an output.

    An output passes without it if it lies about as near to the plain reference's as one that the oracle
    has passed. So a kernel that is wrong in one element of one call still meets the oracle.
    """

    def __init__(self, backend: LoadedBackend) -> None:
        self._backend = backend
        self._passed: dict[int, Deviation] = {}
        """For each output, the greatest deviation that the oracle has passed."""

    def by_oracle(self, variant: Variant, observation: Observation) -> Verdict:
        case, backend = variant.case, self._backend
        requests, oracle = [to.request for to in case.outputs], variant.oracle(backend.allowances_for(case))
        return judge_observation(oracle, observation, requests, (None,) * len(requests), backend.leeway(case))

    def doubt(self, variant: Variant, observed: Outputs, plain: Outputs, is_audited: bool) -> Doubt | None:
        """None if the outputs pass without the oracle. Audited ones must equal the plain reference's."""
        case = variant.case
        observed = as_specified(case, observed, plain, self._backend.leeway(case))
        found = deviations(case, observed, plain)
        if self._passed and (not any(one.worst for one in found) if is_audited else self._is_usual(found)):
            return None
        return Doubt(found, (observed, self._backend.allowances_for(case)))

    def note_passed(self, doubt: Doubt) -> None:
        for at, one in enumerate(doubt.deviations):
            known = self._passed.setdefault(at, Deviation())
            if math.isfinite(one.root_mean_square):
                self._passed[at] = Deviation(
                    max(known.worst, one.worst), max(known.root_mean_square, one.root_mean_square)
                )

    def _is_usual(self, found: Sequence[Deviation]) -> bool:
        return all(
            one.worst <= _WORST_SPREAD * self._passed[at].worst
            and one.root_mean_square <= _MEAN_SPREAD * self._passed[at].root_mean_square
            for at, one in enumerate(found)
        )


def judge_calls(
    variant: Variant, calls: Mapping[OutputJudge, Observation], plain: Outputs, is_audited: bool
) -> dict[OutputJudge, Verdict]:
    """The verdicts on several backends' calls with the same inputs. They share the oracles."""
    verdicts: dict[OutputJudge, Verdict] = {}
    doubts: dict[OutputJudge, Doubt] = {}
    for judge, observation in calls.items():
        if observation.raised or observation.faults or len(observation.results) != 1:
            verdicts[judge] = judge.by_oracle(variant, observation)
        elif doubt := judge.doubt(variant, observation.results[0], plain, is_audited):
            doubts[judge] = doubt
    # A finite deviation shows that the outputs are well formed.
    cut = [judge for judge, doubt in doubts.items() if all(one.worst < math.inf for one in doubt.deviations)]
    passed = {cut[at] for at in passing_in_parts(variant.case, plain, [doubts[one].entrant for one in cut])}
    verdicts |= {judge: judge.by_oracle(variant, calls[judge]) for judge in doubts if judge not in passed}
    verdicts = dict.fromkeys(calls, Verdict("pass")) | verdicts
    for judge in (judge for judge in doubts if verdicts[judge].status == "pass"):
        judge.note_passed(doubts[judge])
    if value_count((*variant.case.inputs, *plain)) > _KEPT_UP_TO:
        variant.forget_oracles()
    return verdicts
