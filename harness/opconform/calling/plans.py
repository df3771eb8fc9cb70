"""The plans of recent calls. Inference takes longer than a small kernel, and programs repeat their calls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from opconform.spec.expression import TensorInfo
from opconform.spec.operator import Operator
from opconform.spec.plan import Plan, infer, info_of
from opconform.tensors.containers import Tensor

_LITERALS = frozenset({bool, int, float, str, type(None)})


@dataclass(frozen=True)
class _Attributes:
    """Compared as text, since 1 equals True and 0.0 equals -0.0."""

    text: str
    values: Mapping[str, Any] = field(compare=False)


def planned(operator: Operator, inputs: Sequence[Tensor], attrs: Mapping[str, Any]) -> Plan:
    infos = tuple([info_of(tensor) for tensor in inputs])
    if all(map(is_literal, attrs.values())):
        return _inferred(operator, infos, _Attributes(repr(attrs), attrs))
    return infer(operator, infos, attrs)


def is_literal(value: Any) -> bool:
    """Whether its text says all about it, for good."""
    return type(value) in _LITERALS or (type(value) is tuple and all(map(is_literal, value)))


@lru_cache(maxsize=512)
def _inferred(operator: Operator, infos: tuple[TensorInfo, ...], attrs: _Attributes) -> Plan:
    return infer(operator, infos, attrs.values)
