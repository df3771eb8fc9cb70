"""The base class of the stand-in arrays, which looks up a rule for each NumPy call or raises `NoRule`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from opconform.tensors.containers import Array

Rule = Callable[..., Any]
Rules = dict[Any, Rule]
"""A key is a NumPy function, a ufunc, a (ufunc, method), or a name such as "may_round" or "erf"."""

COMPOSITES: Rules = {}
"""Functions written in terms of simpler ones. They serve every kind of stand-in."""

_PLAIN_ARRAY = (
    "Leave out np.asarray and np.array. Make an array to fill with np.zeros_like(x, shape=…), not np.zeros. "
    "Write out functions that convert their argument, such as scipy.special.softmax"
)


class NoRule(TypeError):
    """A reference used something that a stand-in cannot follow."""

    def __init__(
        self, name: str, hint: str = "Write the formula with simpler functions", place: str = ""
    ) -> None:
        super().__init__(
            f"opconform cannot follow the formula through {name}. {hint}." + f"\n  {place}" * bool(place)
        )


def registrar(rules: Rules) -> Callable[..., Callable[[Rule], Rule]]:
    """A decorator that enters a function in `rules` under some keys."""

    def under(*keys: Any) -> Callable[[Rule], Rule]:
        def register(function: Rule) -> Rule:
            rules.update(dict.fromkeys(keys, function))
            return function

        return register

    return under


class StandIn(NDArrayOperatorsMixin):
    rules: ClassVar[Rules]

    @property
    def shape(self) -> tuple[int, ...]:
        raise NotImplementedError

    def moved(self, move: Callable[[Array], Array]) -> Self:
        """Apply a function that only selects or rearranges elements."""
        raise NotImplementedError

    def alike(self, operand: Any) -> Self:
        """Convert a number or a plain array to a stand-in of this kind."""
        raise NotImplementedError

    def freed(self, where: Array) -> Self:
        """Mark some elements as not judged. This changes only arrays that carry errors."""
        return self

    def covering(self, others: Iterable[Any]) -> Self:
        return self

    def exactly(self, values: Array) -> Self:
        """A plain array as a stand-in of this kind, which no policy lets a kernel round."""
        return self.alike(values)

    def tolerance(self) -> Array:
        """How far a right kernel's value may lie from each of these."""
        return np.zeros(())

    def rounded_to(self, dtype: np.dtype[Any]) -> Self:
        return self

    def computed_in(
        self, dtype: str, formula: Callable[..., tuple[Any, ...]], *others: Any
    ) -> tuple[Any, ...]:
        return formula(self, *others)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape, dtype=np.int64))

    @property
    def T(self) -> Self:
        return self.moved(np.transpose)

    @property
    def mT(self) -> Self:
        return self.moved(np.matrix_transpose)

    def reshape(self, *shape: Any) -> Self:
        return self.moved(lambda array: array.reshape(*shape))

    def transpose(self, *axes: Any) -> Self:
        return self.moved(lambda array: array.transpose(*axes))

    def flatten(self) -> Self:
        return self.moved(lambda array: array.flatten())

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return (self[at] for at in range(len(self)))

    def __getitem__(self, key: Any) -> Self:
        return self.moved(lambda array: array[key])

    def __array__(self, *args: Any, **kwargs: Any) -> Array:
        raise NoRule("a conversion to a plain array", _PLAIN_ARRAY)

    def __float__(self) -> float:
        raise NoRule(
            "a conversion to float",
            "Use NumPy's functions in place of the math module's, and scipy.special.erf for math.erf. "
            "Make an array to fill with np.zeros_like(x, shape=…), not np.zeros",
        )

    def __getattr__(self, name: str) -> Any:
        function = None if name.startswith("_") else getattr(np, name, None)
        if function in self.rules or function in COMPOSITES:
            return lambda *args, **kwargs: self.__array_function__(function, (), (self, *args), kwargs)
        raise AttributeError(str(NoRule(f"the array method {name}", "A reference is written in NumPy")))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if method != "__call__":
            return self._apply((ufunc, method), f"{ufunc.__name__}.{method}", inputs, kwargs)
        key = ufunc if ufunc in self.rules or ufunc in COMPOSITES else ufunc.__name__
        operands = [self.alike(operand) for operand in inputs]
        if not kwargs and key in self.rules:
            return self._follow(key, self.rules[key], operands, {})
        return self._apply(key, ufunc.__name__, operands, kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        name = f"{function.__module__}.{function.__name__}".replace("numpy.", "", 1)
        return self._apply(function, name, args, dict(kwargs))

    def _follow(self, key: Any, rule: Rule, args: Sequence[Any], options: dict[str, Any]) -> Any:
        """Every step of a formula passes through here."""
        return rule(*args, **options)

    def _apply(self, key: Any, name: str, args: Any, options: dict[str, Any]) -> Any:
        rule = self.rules.get(key) or COMPOSITES.get(key)
        if rule is None:
            raise NoRule(name if isinstance(key, str) and not hasattr(np, name) else f"np.{name}")
        out, dtype = options.pop("out", None), options.pop("dtype", None)
        out = out[0] if isinstance(out, tuple) else out
        wanted = options.pop("where", True) if out is not None else True
        if "where" in options:
            raise NoRule(f"np.{name}(where=…)", "Select the terms with np.where first")
        result = self._follow(key, rule, args, options)
        result = result if dtype is None else result.astype(dtype)
        if out is None:
            return result
        out[...] = result if wanted is True else np.where(wanted, result, out)
        return out


def centre(x: Any) -> Array:
    """The plain values of an array that may carry error bounds."""
    return x.value if isinstance(x, StandIn) else x


def possibly(condition: Any) -> Array:
    """Where a condition is true, or rounding errors could make it true."""
    return condition.possibilities()[0] if isinstance(condition, StandIn) else condition


def surely(condition: Any) -> Array:
    return ~condition.possibilities()[1] if isinstance(condition, StandIn) else condition


def either(x: Any, *others: Any) -> Any:
    """Widen the bound of `x` so that the other values pass too. A plain array is returned as it is."""
    return x.covering(others) if isinstance(x, StandIn) else x


def freed(x: Any, where: Array) -> Any:
    """Mark some elements of `x` as not judged, so that any value passes there."""
    return x.freed(where) if isinstance(x, StandIn) and np.any(where) else x
