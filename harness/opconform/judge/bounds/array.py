"""The array type. Its rules are registered by the other modules of this package."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from opconform.judge.bounds.arithmetic import Arithmetic
from opconform.tensors.containers import Array

RULES: dict[Any, Callable[..., Any]] = {}
"""By NumPy function, by ufunc, by (ufunc, method), or by the name of one of our own marks."""


class NoRule(TypeError):
    """A reference used something through which the bound cannot be carried."""

    def __init__(self, name: str) -> None:
        super().__init__(f"the error bound cannot be carried through {name}; write the formula without it")


@dataclass
class History:
    """How an array was computed. Views share it, so that a write through one is known to all."""

    steps: int = 0
    """Roundings in a row: 0 for an input, 1 for a single operation, 2 for any compound formula."""
    terms: int = 1
    """The most terms that were summed into one element."""
    whole: float | None = None
    """If all is exact integer arithmetic, in whatever order: the largest magnitude on the way."""
    sign_is_exact: bool = False

    @staticmethod
    def covering(histories: Iterable["History"]) -> "History":
        """The history of an array whose elements each come from one of these."""
        parts = list(histories)
        wholes = [part.whole for part in parts if part.whole is not None]
        whole = max(wholes) if len(wholes) == len(parts) else None
        return History(max(part.steps for part in parts), max(part.terms for part in parts), whole)


class Bounded(NDArrayOperatorsMixin):
    """Each element of a correct result lies within `radius` of `value`. An infinite radius frees it."""

    def __init__(self, value: Array, radius: Array, history: History, arithmetic: Arithmetic) -> None:
        self.value = np.asarray(value)
        self.radius = np.asarray(radius)
        if self.radius.shape != self.value.shape:
            self.radius = np.broadcast_to(self.radius, self.value.shape).copy()
        self.history = history
        self.arithmetic = arithmetic

    @staticmethod
    def lift(given: Any, arithmetic: Arithmetic) -> "Bounded":
        """An input or a constant. One that the compute type cannot hold starts with its rounding error."""
        if isinstance(given, Bounded):
            return given
        plain = np.asarray(given)
        value = plain.astype(arithmetic.wide, order="C")
        radius = np.zeros(value.shape, value.dtype)
        if not np.can_cast(plain.dtype, arithmetic.compute):
            radius = np.where(np.isfinite(value), np.abs(value - plain.astype(arithmetic.compute)), radius)
        if arithmetic.flush_to_zero:
            radius = np.where(np.abs(value) < arithmetic.smallest_normal, np.abs(value), radius)
        steps = int(radius.any()) if arithmetic.flush_to_zero or plain.dtype != arithmetic.stored else 0
        return Bounded(
            value, radius, History(steps, whole=None if steps else _largest_whole(plain)), arithmetic
        )

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.shape

    @property
    def ndim(self) -> int:
        return self.value.ndim

    @property
    def size(self) -> int:
        return self.value.size

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.arithmetic.compute

    @property
    def T(self) -> "Bounded":
        return self.moved(np.transpose)

    def __len__(self) -> int:
        return len(self.value)

    def moved(self, move: Callable[[Array], Array]) -> "Bounded":
        """Apply a function that only selects or rearranges elements."""
        return Bounded(move(self.value), move(self.radius), self.history, self.arithmetic)

    def copy(self) -> "Bounded":
        return Bounded(self.value.copy(), self.radius.copy(), replace(self.history), self.arithmetic)

    def reshape(self, *shape: Any) -> "Bounded":
        return self.moved(lambda array: array.reshape(*shape))

    def transpose(self, *axes: Any) -> "Bounded":
        return self.moved(lambda array: array.transpose(*axes))

    def astype(self, dtype: Any) -> "Bounded":
        if np.dtype(dtype).kind != "f" or np.dtype(dtype).itemsize < self.dtype.itemsize:
            raise NoRule(f"astype({np.dtype(dtype)}) (opconform.may_round marks a rounding)")
        return self.copy()

    def __getitem__(self, key: Any) -> "Bounded":
        return self.moved(lambda array: array[key])

    def __setitem__(self, key: Any, given: Any) -> None:
        other = Bounded.lift(given, self.arithmetic)
        self.value[key], self.radius[key] = other.value, other.radius
        vars(self.history).update(vars(History.covering([self.history, other.history])))

    def __bool__(self) -> bool:
        if (self.radius > 0).any() and (self.radius >= np.abs(self.value)).any():
            raise NoRule("a Python branch that rounding could decide either way (np.where can)")
        return bool(self.value)

    def __array__(self, *args: Any, **kwargs: Any) -> Array:
        raise NoRule("a conversion to a plain array, such as np.asarray or use as an index")

    def __float__(self) -> float:
        raise NoRule("a conversion to float, such as a function of the math module")

    def __getattr__(self, name: str) -> Any:
        function = getattr(np, name, None)
        if function in RULES and not name.startswith("_"):
            return lambda *args, **kwargs: RULES[function](self, *args, **kwargs)
        raise AttributeError(str(NoRule(f"the array method {name}")))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        plain_call = method == "__call__"
        rule = RULES.get(ufunc if plain_call else (ufunc, method))
        (out,) = kwargs.pop("out", (None,))
        if rule is None or (plain_call and kwargs):
            raise NoRule(
                f"np.{ufunc.__name__}"
                + (f"({', '.join(kwargs)})" if plain_call and kwargs else "")
                + f".{method}" * (not plain_call)
            )
        result = (
            rule(*(Bounded.lift(x, self.arithmetic) for x in inputs))
            if plain_call
            else rule(*inputs, **kwargs)
        )
        if out is None:
            return result
        out[...] = result
        return out

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function not in RULES:
            raise NoRule(f"np.{function.__name__}")
        return RULES[function](*args, **kwargs)

    def may_round(self) -> "Bounded":
        rounded: Bounded = RULES["may_round"](self)
        return rounded

    def bilinear(self, product: Callable[[Array, Array], Array], a: Any, b: Any, terms: Any) -> "Bounded":
        result: Bounded = RULES["bilinear"](product, *lifted(a, b), terms)
        return result

    def as_operand(self) -> "Bounded":
        """As the next operation sees it: an intermediate that may have overflowed is free."""
        if not (self.history.steps and self.arithmetic.overflow_frees):
            return self
        reach = np.abs(self.value) + self.radius
        overflows = (reach > self.arithmetic.largest) & (reach < np.inf)
        if not overflows.any():
            return self
        return Bounded(self.value, np.where(overflows, np.inf, self.radius), self.history, self.arithmetic)

    def allowance(self) -> Array:
        """The radius that a result is held to."""
        if self.history.whole is not None:
            return np.zeros(self.shape, self.value.dtype)
        # Twice, so that an equivalent way to write a compound formula passes too.
        return self.radius * 2 if self.history.steps > 1 else self.radius


def rule(*keys: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        RULES.update(dict.fromkeys(keys, function))
        return function

    return register


def lifted(*operands: Any) -> list[Bounded]:
    """All as `Bounded`, of which at least one already is."""
    arithmetic = next(operand.arithmetic for operand in operands if isinstance(operand, Bounded))
    return [Bounded.lift(operand, arithmetic) for operand in operands]


def after(operands: Iterable[Bounded], terms: int = 1, whole: float | None = None) -> History:
    """The history of one more rounded operation."""
    parts = list(operands)
    steps = min(1 + max(part.history.steps for part in parts), 2)
    exact = whole is not None and whole <= parts[0].arithmetic.largest_whole
    return History(steps, terms, whole if exact else None)


def _largest_whole(plain: Array) -> float | None:
    if plain.size == 0:
        return 0.0
    if not float(plain.flat[0]).is_integer() or (
        plain.dtype.kind not in "biu" and (plain != np.rint(plain)).any()
    ):
        return None
    largest = max(float(plain.max()), -float(plain.min()))
    return largest if largest < np.inf else None
