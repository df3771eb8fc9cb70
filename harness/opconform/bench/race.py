"""One workload on every backend: shuffled rounds, with each timed output judged."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from opconform.backend.messages import Observation
from opconform.bench.contender import Contender
from opconform.cases.case import Case
from opconform.cases.terms import stable_seed
from opconform.check.subject import Subject
from opconform.errors import InputError
from opconform.judge.bounds import Allowances
from opconform.judge.observation import judge_observation
from opconform.judge.oracle import Oracle
from opconform.judge.verdict import Verdict
from opconform.results.model import Benchmark
from opconform.results.ratios import paired_ratio
from opconform.workloads.cost import bytes_and_flops
from opconform.workloads.task import Task
from opconform.workloads.tensors import variant

_VARIANTS = 2


@dataclass(frozen=True)
class Rounds:
    """Rounds go on past `least` for `seconds` for each backend. The clock decides that, never the ratios."""

    least: int = 12
    most: int = 60
    seconds: float = 0.75


@dataclass
class _Referee:
    cases: Sequence[Case]
    _oracles: dict[tuple[int, Allowances], Oracle] = field(default_factory=dict)

    def oracle(self, number: int, allowances: Allowances) -> Oracle:
        if (number, allowances) not in self._oracles:
            case = self.cases[number]
            self._oracles[number, allowances] = Oracle(
                case.plan, case.inputs, (None,) * len(case.outputs), allowances
            )
        return self._oracles[number, allowances]

    def judge(self, subject: Subject, number: int, observation: Observation) -> Verdict:
        case = self.cases[number]
        requests = [to.request for to in case.outputs]
        oracle = self.oracle(number, subject.allowances)
        return judge_observation(oracle, observation, requests, (None,) * len(requests), subject.leeway(case))


def race(
    task: Task, contenders: Sequence[Contender], seed: int, rounds: Rounds, shared: dict[str, Any]
) -> list[Benchmark]:
    """The first contender is the baseline. `shared` has the fields that every row gets."""
    cases = [variant(task, seed, number) for number in range(_VARIANTS)]
    referee = _Referee(cases)
    oracle = referee.oracle(0, contenders[0].subject.allowances)
    if oracle.refusal:
        raise InputError(f"the workload {task.title} is not a valid call: {oracle.refusal}")
    moved, computed = bytes_and_flops(cases[0], oracle.outputs(0))
    for contender in contenders:
        contender.enter(cases, partial(referee.judge, contender.subject))
    _run_rounds(contenders, random.Random(stable_seed(seed, task.title)), rounds)
    for contender in contenders:
        contender.leave()
    rows = [
        Benchmark(
            backend=one.subject.name,
            baseline=contenders[0].subject.name,
            device=one.subject.description.device,
            bytes=moved,
            flops=computed,
            **shared,
            **one.record.fields(),
        )
        for one in contenders
    ]
    for row in rows[1:]:
        if row.samples_s and rows[0].samples_s:
            ratio = paired_ratio(rows[0].samples_s, row.samples_s)
            row.speedup, row.speedup_interval, row.verdict = ratio.estimate, ratio.interval, ratio.pace
    rows[0].speedup = 1.0 if rows[0].samples_s else None
    return rows


def _run_rounds(contenders: Sequence[Contender], order: random.Random, rounds: Rounds) -> None:
    deadline = time.monotonic() + rounds.seconds * sum(one.is_in for one in contenders)
    for done in range(rounds.most):
        if done >= rounds.least and time.monotonic() > deadline:
            return
        for contender in order.sample(list(contenders), len(contenders)):
            contender.lap()
