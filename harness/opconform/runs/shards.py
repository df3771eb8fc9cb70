"""Dividing a run's work among shards. One backend's work on one operator always stays together."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import groupby
from typing import TypeVar

from opconform.cases.drawing.constraints import stable_seed
from opconform.check.job import Job
from opconform.results.model import Shard

Key = TypeVar("Key", bound=Hashable)


def parcels(jobs: Sequence[Job]) -> list[list[Job]]:
    """Only with all of an operator's jobs can one tell that no case came to a kernel."""
    return [list(group) for _, group in groupby(jobs, lambda job: (job.backend, job.path.operator.name))]


def divide(
    weights: Mapping[Key, int], index: int, count: int, *terms: object
) -> tuple[Shard, dict[Key, int]]:
    """This shard, and the shard of each piece of work. `terms` is what else the shards must agree on."""
    loads, owners = [0] * count, {}
    for key in sorted(weights, key=lambda key: (-weights[key], repr(key))):
        lightest = loads.index(min(loads))
        loads[lightest] += weights[key]
        owners[key] = lightest + 1
    whole = stable_seed(sorted(map(repr, weights.items())), count, *terms)
    return Shard(index=index, count=count, of=f"{whole:016x}"), owners
