"""What a condition in a known-failure file can say about a case."""

import math
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from opconform.cases.case import Case
from opconform.spec.expression import FIELDS, TensorInfo, holds_if_defined
from opconform.spec.operator import Operator
from opconform.spec.plan import info_of
from opconform.tensors.containers import Array, Tensor, values_of
from opconform.tensors.convert import to_dense
from opconform.tensors.dtypes import finfo, is_float

TENSOR_FIELDS = (
    *FIELDS,
    "stored",
    "min",
    "max",
    "finite",
    "whole",
    "has_nan",
    "has_zero",
    "has_subnormal",
    "sorted",
    "unique",
    "distinct",
    "ties",
)
_MOST_COMPARED = 1 << 25


@dataclass(frozen=True)
class TensorFacts(TensorInfo):
    """Each fact but `ties` is about the stored values."""

    _tensor: Tensor = field(compare=False)
    _others: tuple[Tensor, ...] = field(compare=False)

    @cached_property
    def _values(self) -> Array:
        return values_of(self._tensor).reshape(-1)

    @property
    def ties(self) -> bool:
        """Whether another input has an equal element in the same place. An unstored one is 0."""
        alike = [other for other in self._others if math.prod(other.shape) == self.size]
        if self.size > _MOST_COMPARED:  # Such tensors are sparse, and have an unstored place in common.
            return bool(alike)
        return any((to_dense(other).ravel() == to_dense(self._tensor).ravel()).any() for other in alike)

    @property
    def stored(self) -> int:
        return int(self._values.size)

    @property
    def min(self) -> float:
        return float(np.fmin.reduce(self._values.astype(np.float64), initial=np.inf))

    @property
    def max(self) -> float:
        return float(np.fmax.reduce(self._values.astype(np.float64), initial=-np.inf))

    @property
    def finite(self) -> bool:
        return bool(np.isfinite(self._values).all())

    @property
    def whole(self) -> bool:
        return bool((self._values == np.trunc(self._values)).all())

    @property
    def has_nan(self) -> bool:
        return bool(np.isnan(self._values).any())

    @property
    def has_zero(self) -> bool:
        return not self._values.all()

    @property
    def has_subnormal(self) -> bool:
        return bool(is_subnormal(self._values).any())

    @property
    def sorted(self) -> bool:
        return bool((self._values[1:] >= self._values[:-1]).all())

    @property
    def distinct(self) -> bool:
        return len(np.unique(self._values)) == self.stored

    @property
    def unique(self) -> bool:
        return len(np.unique(np.trunc(self._values))) == self.stored


def is_subnormal(values: Array) -> Array:
    smallest = finfo(values.dtype).smallest_normal if is_float(values.dtype) else 0
    return (values != 0) & (np.abs(values.astype(np.float64)) < smallest)


def fact_names(operator: Operator) -> list[str]:
    calls = [name for variant in operator.checked_variants() for name in variant.call_names()]
    return [
        *calls,
        "requests",
        "over",
        "has_out",
        "strided",
        "distant",
        "twins",
        "primed",
        "refused",
        "inputs",
        "outputs",
        "storage",
    ]


def holds_for(condition: str, case: Case) -> bool:
    return holds_if_defined(condition, _facts_of(case))


@lru_cache(maxsize=2)
def _facts_of(case: Case) -> dict[str, Any]:
    operator = case.operator
    tensors = dict(zip((*operator.given, *operator.inputs), (*case.given, *case.inputs), strict=True))
    facts = {
        name: TensorFacts(
            **vars(info_of(tensor)),
            _tensor=tensor,
            _others=tuple(tensors[other] for other in operator.inputs if other != name),
        )
        for name, tensor in tensors.items()
    }
    return {
        "distant": "distant" in case.layouts.values(),
        **case.plan.names,
        **facts,
        **operator.named([facts[name] for name in operator.spec.inputs]),
        "inputs": tuple(facts[name] for name in operator.inputs),
        "outputs": tuple(info for info in case.plan.outputs if info),
        "storage": case.plan.storage,
        "requests": case.requests,
        "over": tuple(operator.inputs[to.over] for to in case.destinations.values() if to.over is not None),
        "has_out": bool(case.destinations),
        "strided": case.is_strided,
        "twins": case.twin is not None,
        "primed": case.primer is not None,
        "refused": case.refused,
    }
