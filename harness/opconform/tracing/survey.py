"""Running a reference on sample values, to learn which operations each input reaches and at what size."""

import importlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from opconform.tensors.containers import Array, Shape
from opconform.tracing.composites import count_along
from opconform.tracing.dry_run import ELEMENTWISE, ORDERINGS, TESTS
from opconform.tracing.stand_in import Rules, StandIn, registrar

RULES: Rules = {}
rule = registrar(RULES)

_SATURATING = ("exp", "exp2", "expm1", "tanh", "sinh", "cosh", "erf", "erfc", "arctan")
_POWERS = {"sqrt": 1 / 2, "cbrt": 1 / 3, "negative": 1, "absolute": 1, "floor": 1, "ceil": 1, "rint": 1}
_NEED_POSITIVE = ("sqrt", "log", "log2", "log10")
_CLAMPS = ("maximum", "minimum", "fmax", "fmin")
_MASK = -1e3
"""A constant below this stands for −inf."""
_SMALL = 0.02
"""A constant below this that is added to an array is an epsilon."""
_MEASURED = 2048


@dataclass(frozen=True)
class Measure:
    """The size of one step, and how it grows: scaling input i by s scales it by s ** degrees[i]."""

    degrees: Array
    size: float


@dataclass
class Survey:
    """What one run showed about a formula. Inputs are identified by their position."""

    count: int
    saturating: list[Measure] = field(default_factory=list)
    """The arguments of functions that flatten out or explode."""
    balanced: list[Measure] = field(default_factory=list)
    """Sizes that good inputs keep near 1: results of products, and the ratio of two arrays in a sum."""
    constants: list[tuple[float, Measure]] = field(default_factory=list)
    """Each epsilon, limit or threshold, and the step that meets it."""
    compared: dict[int, set[float]] = field(default_factory=dict)
    """The constants that an input's own values are compared with."""
    weights: dict[int, int] = field(default_factory=dict)
    summed: dict[int, int] = field(default_factory=dict)
    """`weights` and `summed` map each input that feeds a product, or a sum, to its number of terms."""
    maskable: set[int] = field(default_factory=set)
    positive: set[int] = field(default_factory=set)
    logged: set[int] = field(default_factory=set)
    """Those of the positive inputs whose logarithm is taken."""
    sums: int = 0
    products: int = 0
    orders: bool = False


@dataclass(frozen=True)
class Origin:
    """How an intermediate array depends on the inputs."""

    degrees: Array
    own: frozenset[int] = frozenset()
    """The inputs whose own values it holds, perhaps rearranged or shifted by a constant."""
    linear: frozenset[int] = frozenset()
    """The inputs that reach it through additions and constant factors."""
    direct: frozenset[int] = frozenset()
    """The inputs that reach it without passing through a sum."""
    is_constant: bool = False


class Surveyed(StandIn):
    rules = RULES

    def __init__(self, value: Array, origin: Origin, survey: Survey) -> None:
        self.value = np.asarray(value)
        self.origin = origin
        self.survey = survey

    @staticmethod
    def input(value: Array, position: int, survey: Survey) -> "Surveyed":
        only = frozenset([position])
        return Surveyed(value, Origin(np.eye(survey.count)[position], only, only, only), survey)

    @property
    def shape(self) -> Shape:
        return tuple(self.value.shape)

    @property
    def dtype(self) -> Any:
        return self.value.dtype

    @cached_property
    def measure(self) -> Measure:
        return self.measured(spread=False)

    def measured(self, spread: bool) -> Measure:
        """The root mean square of a sample of the finite values.

        With `spread`, values that are all at most 0 are measured around their mean.
        """
        some = self.value.flat[:: self.value.size // _MEASURED | 1].astype(np.float64)
        some = some[np.isfinite(some)]
        if spread and some.size and some.max() <= 0:  # A softmax has subtracted its largest value.
            some -= some.mean()
        return Measure(self.origin.degrees, math.sqrt(some @ some / max(some.size, 1)))

    @property
    def number(self) -> float | None:
        """Its value, if it is one constant."""
        return float(self.value.flat[0]) if self.origin.is_constant and self.value.size == 1 else None

    def then(self, value: Array, origin: Origin) -> "Surveyed":
        return Surveyed(value, origin, self.survey)

    def alike(self, operand: Any) -> "Surveyed":
        if isinstance(operand, Surveyed):
            return operand
        return self.then(
            np.asarray(operand, self.dtype), Origin(np.zeros(self.survey.count), is_constant=True)
        )

    def moved(self, move: Callable[[Array], Array]) -> "Surveyed":
        return self.then(move(self.value), self.origin)

    def copy(self) -> "Surveyed":
        return self.then(self.value.copy(), self.origin)

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        return np.nan_to_num(self.value).astype(dtype) if np.dtype(dtype).kind in "iub" else self

    def bilinear(self, product: Callable[[Array, Array], Array], a: Any, b: Any, terms: Any) -> "Surveyed":
        return _product(product, self.alike(a), self.alike(b), int(np.max(terms, initial=0)))

    def __setitem__(self, key: Any, given: Any) -> None:
        other = _unmasked(self.alike(given))
        self.origin = _merged([self, other])
        self.value[key] = other.value
        vars(self).pop("measure", None)

    def __bool__(self) -> bool:
        return bool(self.value)


def _unmasked(x: Surveyed) -> Surveyed:
    """Replace very negative constants with −inf, so that a mask does not count as a large value."""
    return x.then(np.where(x.value < _MASK, -np.inf, x.value), x.origin) if x.origin.is_constant else x


def _merged(parts: Sequence[Surveyed]) -> Origin:
    """The origin of a result that combines these parts, and so grows as the largest of them does."""
    varying = [x for x in parts if not x.origin.is_constant]
    if len(varying) < 2:
        return (varying or parts)[0].origin
    linear, direct = (
        frozenset().union(*(getattr(x.origin, key) for x in varying)) for key in ("linear", "direct")
    )
    return Origin(max(varying, key=lambda x: x.measure.size).origin.degrees, frozenset(), linear, direct)


def _meet(a: Surveyed, b: Surveyed, is_compared: bool) -> None:
    """Record a threshold or an epsilon that one operand meets, so that cases can draw values near it."""
    for x, number in ((a, b.number), (b, a.number)):
        if number and math.isfinite(number) and not x.origin.is_constant:
            if is_compared or abs(number) < _SMALL:
                x.survey.constants.append((abs(number), x.measure))
            for position in x.origin.own if is_compared else ():
                x.survey.compared.setdefault(position, set()).add(number)


def _origin_after(name: str, operands: Sequence[Surveyed]) -> Origin:
    a, b, survey = operands[0], operands[-1], operands[0].survey
    if all(x.origin.is_constant for x in operands):
        return a.origin
    if name in ("add", "subtract", *_CLAMPS, "hypot"):
        _meet(a, b, name in _CLAMPS)
        degrees = a.origin.degrees - b.origin.degrees
        if degrees.any() and not (a.origin.is_constant or b.origin.is_constant) and b.measure.size:
            survey.balanced.append(Measure(degrees, a.measure.size / b.measure.size))
        return replace(_merged(operands), own=frozenset()) if name in _CLAMPS else _merged(operands)
    direct = a.origin.direct | b.origin.direct
    if name in ("multiply", "divide"):
        degrees = a.origin.degrees + b.origin.degrees * (1 if name == "multiply" else -1)
        is_scaled = b.origin.is_constant or (a.origin.is_constant and name == "multiply")
        return Origin(degrees, linear=_merged(operands).linear if is_scaled else frozenset(), direct=direct)
    if name in _NEED_POSITIVE or (name == "power" and (b.number or 0) % 1):
        survey.positive |= a.origin.own
        survey.logged |= a.origin.own if name.startswith("log") else set()
    if name in _SATURATING:
        survey.saturating.append(a.measured(spread=True))
        survey.maskable |= a.origin.linear if name.startswith("exp") else set()
    power = (b.number or 0) if name == "power" else _POWERS.get(name, 0)
    return Origin(a.origin.degrees * power, direct=direct)


def _elementwise(key: Any, *operands: Surveyed) -> Surveyed:
    ufunc = getattr(importlib.import_module("scipy.special"), key) if isinstance(key, str) else key
    if key is np.add:
        operands = tuple(map(_unmasked, operands))
    if key in (np.invert, np.bitwise_and, np.bitwise_or):
        return operands[0].alike(ufunc(*(x.value != 0 for x in operands)))
    return operands[0].then(ufunc(*(x.value for x in operands)), _origin_after(ufunc.__name__, operands))


def _test(ufunc: np.ufunc, *operands: Surveyed) -> Array:
    _meet(operands[0], operands[-1], is_compared=len(operands) == 2)
    return ufunc(*(x.value for x in operands))


RULES.update({key: partial(_elementwise, key) for key in ELEMENTWISE})
RULES.update({ufunc: partial(_test, ufunc) for ufunc in TESTS})


def _alike(*operands: Any) -> list[Surveyed]:
    some = next(x for x in operands if isinstance(x, Surveyed))
    return [_unmasked(some.alike(x)) for x in operands]


@rule(np.where)
def _where(*operands: Any) -> Surveyed:
    test, a, b = _alike(*operands)
    return a.then(np.where(test.value != 0, a.value, b.value), _merged([a, b]))


@rule(np.concatenate)
def _concatenate(arrays: Sequence[Any], axis: int = 0) -> Surveyed:
    parts = _alike(*arrays)
    return parts[0].then(np.concatenate([x.value for x in parts], axis), _merged(parts))


@rule(np.zeros_like, np.empty_like)
def _zeros_like(x: Surveyed, *, shape: Any = None, order: str = "C") -> Surveyed:
    return x.alike(np.zeros(x.shape if shape is None else shape))


def _ordered(function: Callable[..., Array], x: Surveyed, *args: Any, **options: Any) -> Any:
    if function in (np.sort, *ORDERINGS):
        x.survey.orders = True
        x.survey.maskable |= x.origin.linear
    result = function(x.value, *args, **options)
    return result if function in ORDERINGS else x.then(result, Origin(x.origin.degrees))


RULES.update({one: partial(_ordered, one) for one in (*ORDERINGS, np.sort, np.max, np.amax, np.min, np.amin)})


def _sum(function: Callable[..., Array], x: Surveyed, axis: Any = None, **options: Any) -> Surveyed:
    x.survey.sums += 1
    x.survey.summed = dict.fromkeys(x.origin.direct, count_along(x, axis)) | x.survey.summed
    return x.then(function(x.value, axis, **options), Origin(x.origin.degrees))


RULES.update({function: partial(_sum, function) for function in (np.sum, np.cumsum)})


@rule((np.add, "at"))
def _add_at(target: Surveyed, key: Any, given: Any) -> None:
    target.survey.sums += 1
    total = target.value.copy()
    np.add.at(total, key, target.alike(given).value)
    target[...] = target.then(total, Origin(target.alike(given).origin.degrees))


def _product(product: Callable[[Array, Array], Array], a: Surveyed, b: Surveyed, terms: int) -> Surveyed:
    survey, result = a.survey, a.then(product(a.value, b.value), Origin(a.origin.degrees + b.origin.degrees))
    survey.sums += 1
    survey.products += 1
    survey.balanced.append(result.measure)
    # Of two inputs, the later one is the weight.
    if direct := a.origin.own | b.origin.own or b.origin.direct or a.origin.direct:
        survey.weights.setdefault(max(direct), terms)
    return result


RULES[np.matmul] = lambda a, b: _product(np.matmul, a, b, a.shape[-1])
