"""Running a reference on shapes alone, to learn its outputs' shapes and how much work judging it takes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from opconform.tensors.containers import Array, Shape
from opconform.tensors.dtypes import is_narrow
from opconform.tracing import tape
from opconform.tracing.composites import axes_of
from opconform.tracing.integers import COMPARISONS
from opconform.tracing.stand_in import Rules, StandIn, registrar

ORDERINGS = (np.argmax, np.argmin, np.argsort, np.argpartition)
TESTS = (*COMPARISONS, np.isnan, np.isinf, np.isfinite)
ELEMENTWISE = [
    key for key in tape.RULES if isinstance(key, str | np.ufunc) and key is not np.matmul and key not in TESTS
]
RULES: Rules = {}
rule = registrar(RULES)

# A unit of work is about a nanosecond of one core, for the sound bound and typical error together.
_PER_STEP, _PER_ELEMENT, _PER_MULTIPLY_ADD = 120_000, 45, 0.5


class TooMuchWork(Exception):
    """Ends a dry run that has passed its limit."""


@dataclass
class Meter:
    limit: float = math.inf
    work: float = 0.0
    steps: int = 0
    largest: int = 0
    """The elements of the largest array that a step makes."""

    def charge(self, elements: int, multiply_adds: int = 0) -> None:
        self.steps += 1
        self.largest = max(self.largest, elements)
        self.work += _PER_STEP + _PER_ELEMENT * elements + _PER_MULTIPLY_ADD * multiply_adds
        if self.work > self.limit:
            raise TooMuchWork


def nothing(shape: Shape, dtype: Any = bool) -> Array:
    """Zeros that take no memory."""
    return np.broadcast_to(np.zeros((), dtype), shape)


class Hollow(StandIn):
    """An array that has a shape but no values. Each step that it takes is charged to the meter."""

    rules = RULES

    def __init__(self, shape: Shape, dtype: Any, meter: Meter) -> None:
        self._shape = tuple(shape)
        self.dtype = np.dtype(dtype)
        self.meter = meter

    @property
    def shape(self) -> Shape:
        return self._shape

    def made(self, shape: Shape, multiply_adds: int = 0) -> "Hollow":
        self.meter.charge(math.prod(shape), multiply_adds)
        return Hollow(shape, self.dtype, self.meter)

    def alike(self, operand: Any) -> "Hollow":
        return operand if isinstance(operand, Hollow) else Hollow(np.shape(operand), self.dtype, self.meter)

    def moved(self, move: Callable[[Array], Array]) -> "Hollow":
        source = nothing(self.shape)
        moved = np.asarray(move(source))
        if np.may_share_memory(moved, source):
            return Hollow(moved.shape, self.dtype, self.meter)
        return self.made(moved.shape)

    def copy(self) -> "Hollow":
        return self

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        return nothing(self.shape, dtype) if np.dtype(dtype).kind in "iub" else self

    def may_round(self) -> "Hollow":
        return self.made(self.shape) if is_narrow(self.dtype) else self

    def bilinear(self, product: Callable[[Array, Array], Array], a: Any, b: Any, terms: Any) -> "Hollow":
        shape = np.shape(product(*(np.zeros(np.shape(x), np.float32) for x in (a, b))))
        return self.made(shape, math.prod(shape) * int(np.max(terms, initial=0)))

    def __setitem__(self, key: Any, given: Any) -> None:
        self.made(nothing(self.shape)[key].shape)

    def __bool__(self) -> bool:
        return False


@rule(np.where, *ELEMENTWISE)
def _elementwise(*operands: Any) -> Hollow:
    some = next(x for x in operands if isinstance(x, Hollow))
    return some.made(np.broadcast_shapes(*map(np.shape, operands)))


RULES.update(dict.fromkeys(TESTS, lambda *operands: nothing(_elementwise(*operands).shape)))


def _reduced(function: Callable[..., Array], x: Hollow, axis: Any = None, **options: Any) -> Hollow:
    # NumPy raises here if the function cannot reduce an empty axis.
    function(np.zeros([min(length, 1) for length in x.shape]), axis, **options)
    axes = axes_of(x, axis)
    kept = [
        1 if at in axes else n for at, n in enumerate(x.shape) if options.get("keepdims") or at not in axes
    ]
    return x.made(x.shape).alike(nothing(tuple(kept)))


RULES.update(
    {function: partial(_reduced, function) for function in (np.sum, np.max, np.amax, np.min, np.amin)}
)


def _positions(function: Callable[..., Array], x: Hollow, *args: Any, **options: Any) -> Array:
    if function in (np.argmax, np.argmin):
        return nothing(_reduced(function, x, *args, **options).shape, np.int64)
    if function is np.argpartition:
        function(nothing(x.shape), *args, **options)  # NumPy raises here if the axis is too short.
    is_flat = options.get("axis", -1) is None
    return nothing(x.made((x.size,) if is_flat else x.shape).shape, np.int64)


RULES.update({function: partial(_positions, function) for function in ORDERINGS})
RULES[np.sort] = lambda x, *args, **options: x.made(x.shape)
RULES[np.cumsum] = lambda x, axis=None: x.made((x.size,) if axis is None else x.shape)
RULES[np.add, "at"] = lambda target, key, given: target.__setitem__(key, given)


@rule(np.zeros_like, np.empty_like)
def _zeros_like(x: Hollow, *, shape: Any = None, order: str = "C") -> Hollow:
    return x.made(x.shape if shape is None else nothing(shape).shape)


@rule(np.concatenate)
def _concatenate(arrays: Sequence[Any], axis: int = 0) -> Hollow:
    some = next(x for x in arrays if isinstance(x, Hollow))
    return some.made(np.concatenate([nothing(np.shape(x)) for x in arrays], axis).shape)


@rule(np.matmul)
def _matmul(a: Hollow, b: Hollow) -> Hollow:
    if not (a.ndim and b.ndim) or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError(f"matmul: shapes {a.shape} and {b.shape} do not fit together")
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    shape = (*batch, *a.shape[-2:-1], *b.shape[-1:] * (b.ndim > 1))
    a.meter.charge((a.size + b.size) // 2)
    return a.made(shape, math.prod(shape) * a.shape[-1])
