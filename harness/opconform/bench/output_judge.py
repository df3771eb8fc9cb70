"""The verdict on every timed call, although each has inputs of its own and an oracle takes seconds."""

import math
from collections.abc import Sequence

from opconform.backend.observation import Observation
from opconform.bench.deviation import Deviation, deviations
from opconform.bench.variants import Variant
from opconform.check.backends import LoadedBackend
from opconform.judge.observation import judge_observation
from opconform.judge.oracle import Outputs
from opconform.judge.verdict import Verdict

_WORST_SPREAD, _MEAN_SPREAD = 2.0, 1.25
"""How far a right kernel's deviation commonly differs between two sets of inputs."""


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

    def judge(self, variant: Variant, observation: Observation, plain: Outputs, is_audited: bool) -> Verdict:
        """An audited call goes to the oracle unless it has the very values of the plain reference."""
        if observation.raised or observation.faults or len(observation.results) != 1:
            return self.by_oracle(variant, observation)
        found = deviations(variant.case, observation.results[0], plain, self._backend.leeway(variant.case))
        if self._passed and (not any(one.worst for one in found) if is_audited else self._is_usual(found)):
            return Verdict("pass")
        verdict = self.by_oracle(variant, observation)
        for at, one in enumerate(found if verdict.status == "pass" else ()):
            known = self._passed.setdefault(at, Deviation())
            if math.isfinite(one.root_mean_square):
                self._passed[at] = Deviation(
                    max(known.worst, one.worst), max(known.root_mean_square, one.root_mean_square)
                )
        return verdict

    def _is_usual(self, found: Sequence[Deviation]) -> bool:
        return all(
            one.worst <= _WORST_SPREAD * self._passed[at].worst
            and one.root_mean_square <= _MEAN_SPREAD * self._passed[at].root_mean_square
            for at, one in enumerate(found)
        )
