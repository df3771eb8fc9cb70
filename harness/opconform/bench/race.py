"""One workload on every backend: shuffled rounds on unseen inputs, with each timed output judged."""

import random
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opconform.backend.observation import Observation
from opconform.bench.contender import Contender
from opconform.bench.output_judge import judge_calls
from opconform.bench.variants import Variant
from opconform.cases.drawing.constraints import stable_seed
from opconform.results.model import Benchmark
from opconform.results.ratios import paired_ratio
from opconform.timing.resources import wait_for_idle_threads
from opconform.worker.process import TRIES_IF_KILLED
from opconform.workloads.cost import bytes_and_flops
from opconform.workloads.task import Task

_TIMED_S, _ROUND_S, _MOST_CALLS = 0.02, 0.0125, 25
"""A round goes on until each backend has reached one of these. Its sample is the median of its calls."""

_USUALLY_AT_MOST, _RISK_OF_A_LOOK = 60, 0.01


@dataclass(frozen=True)
class Rounds:
    """Rounds go on past `least` for `seconds` for each backend, and longer while a verdict is unclear."""

    least: int = 12
    most: int = 400
    seconds: float = 0.75
    seconds_if_unclear: float = 5.0


def race(first: Variant, contenders: Sequence[Contender], rounds: Rounds, host: str) -> list[Benchmark]:
    """Time every contender on one workload. The first is the baseline."""
    task = first.task
    moved, computed = bytes_and_flops(first.case, first.plain_outputs())
    for _ in range(TRIES_IF_KILLED):
        _judge(first, {one: one.enter(first) for one in contenders}, is_audited=True)
        _run_rounds(first, contenders, rounds)
        other = first.unseen()
        for contender in contenders:
            contender.leave(other, moved)
        if not any(one.record.was_killed for one in contenders):
            break
    rows = [
        Benchmark(
            backend=one.backend.name,
            baseline=contenders[0].backend.name,
            device=one.backend.description.device,
            bytes=moved,
            flops=computed,
            **row_fields(task, host),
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


def row_fields(task: Task, host: str) -> dict[str, Any]:
    """The fields of a `Benchmark` that are the same for every backend."""
    return {
        "op": task.operator.name,
        "workload": task.name,
        "dtype": task.plan.dtype,
        "storage": list(task.plan.storage),
        "tags": list(task.workload.tags),
        "inputs": task.describe(),
        "sweep": task.sweep,
        "host": host,
    }


def _run_rounds(first: Variant, contenders: Sequence[Contender], rounds: Rounds) -> None:
    order = random.Random(stable_seed(first.seed, first.task.title))
    start, entered = time.monotonic(), sum(one.is_in for one in contenders)
    audited, next_look = secrets.randbelow(rounds.least), rounds.least
    for done in range(max(rounds.least, rounds.most)):
        running = [one for one in contenders if one.is_in]
        if not running:
            return
        spent = (time.monotonic() - start) / entered
        if done >= rounds.least and spent > rounds.seconds_if_unclear:
            return
        if done >= next_look and (spent > rounds.seconds or done >= _USUALLY_AT_MOST):
            if not contenders[0].is_in or _are_clear([one.record.samples for one in running]):
                return
            next_look = done + done // 4
        _run_round(first, running, order, is_audited=done == audited)


def _are_clear(samples: Sequence[Sequence[float]]) -> bool:
    """Whether each verdict against the first backend would stand at a risk that allows for repeated looks."""
    return all(paired_ratio(samples[0], own, _RISK_OF_A_LOOK).pace != "inconclusive" for own in samples[1:])


def _run_round(first: Variant, running: list[Contender], order: random.Random, is_audited: bool) -> None:
    """Each call has new inputs, and every backend gets the same."""
    deadline = time.monotonic() + _ROUND_S * len(running)
    for one in running:
        one.record.rounds.append([])
    for call in range(_MOST_CALLS):
        variant = first.unseen()
        wait_for_idle_threads()
        observed = {one: one.time(variant) for one in order.sample(running, len(running))}
        _judge(variant, observed, is_audited and call == 0)
        del variant, observed
        running = [one for one in running if one.is_in]
        if all(sum(one.record.rounds[-1]) > _TIMED_S for one in running) or time.monotonic() > deadline:
            return


def _judge(variant: Variant, observed: Mapping[Contender, Observation | None], is_audited: bool) -> None:
    """If the backend `reference` is among them, the plain outputs need not be computed again."""
    made = {one: observation for one, observation in observed.items() if observation}
    known = [
        outputs for one, observation in made.items() if one.is_reference for outputs in observation.results
    ]
    if made:
        plain = known[0] if known else variant.plain_outputs()
        verdicts = judge_calls(variant, {one.judge: made[one] for one in made}, plain, is_audited)
        for one, observation in made.items():
            one.enter_verdict(observation, verdicts[one.judge])
