"""How many rounds a benchmark takes, on made-up samples and a made-up clock."""

from itertools import cycle
from types import SimpleNamespace

import numpy as np
import pytest

from opconform.bench import race
from opconform.bench.contender import Record
from opconform.results.ratios import paired_ratio


@pytest.fixture
def raced(monkeypatch):
    """Each round takes a sixteenth of a second for each backend."""
    clock = SimpleNamespace(now=0.0)

    def run_round(first, running, order, is_audited):
        clock.now += len(running) / 16
        for one in running:
            one.record.rounds.append([next(one.times)])

    monkeypatch.setattr(race, "_run_round", run_round)
    monkeypatch.setattr(race, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def samples(times, rounds=None):
        contenders = [SimpleNamespace(is_in=True, record=Record(), times=cycle(own)) for own in times]
        first = SimpleNamespace(seed=0, task=SimpleNamespace(title=""))
        race._run_rounds(first, contenders, rounds or race.Rounds())
        return [one.record.samples for one in contenders]

    return samples


def noisy(seed, spread):
    return np.random.default_rng(seed).lognormal(0, spread, (2, 400))


def test_a_clear_verdict_takes_no_further_round(raced):
    assert len(raced(noisy(0, 0.05) * [[1], [2]])[0]) == 13


def test_rounds_end_with_their_budget(raced):
    assert len(raced(noisy(0, 1))[0]) == 81


def test_a_number_that_was_asked_for_is_kept(raced):
    assert len(raced(noisy(0, 1), race.Rounds(7, 7))[0]) == 7


def test_further_rounds_settle_a_tie_without_more_false_verdicts(raced):
    fixed, adaptive = (
        [paired_ratio(*raced(noisy(seed, 0.07), rounds)).pace for seed in range(200)]
        for rounds in (race.Rounds(13, 13), race.Rounds())
    )
    assert adaptive.count("inconclusive") < 10 < 100 < fixed.count("inconclusive")
    assert sum(map(adaptive.count, ["faster", "slower"])) <= sum(map(fixed.count, ["faster", "slower"]))
