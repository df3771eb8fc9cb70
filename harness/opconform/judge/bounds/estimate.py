"""The base class of `Bounded` and `Noisy`: values in a wide type, and the places where a kernel may round."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np

from opconform.judge.bounds.arithmetic import LIBRARY_ULPS, Arithmetic
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import is_float, is_narrow
from opconform.tracing.stand_in import Rule, StandIn

_ROUNDING = {*LIBRARY_ULPS, "add", "subtract", "multiply", "sum", "cumsum", "matmul", "dot", "bilinear"}


class Estimate(StandIn):
    """The exact values of a step of a formula, and what is known about a right kernel's errors there."""

    value: Array
    arithmetic: Arithmetic
    is_wide = False
    """Whether the reference holds it in float32 or wider, so that stepwise rounding leaves it alone."""

    @classmethod
    def lift(cls, given: Any, arithmetic: Arithmetic) -> Self:
        """Convert an input or a constant. If the compute type cannot hold it, it starts with an error."""
        raise NotImplementedError

    def copy(self) -> Self:
        raise NotImplementedError

    def tolerance(self) -> Array:
        """How far a right kernel's value may lie from each of these."""
        raise NotImplementedError

    def freed(self, where: Array) -> Self:
        raise NotImplementedError

    def possibilities(self) -> tuple[Array, Array]:
        """Read as a condition: the elements that may be true, and the elements that may be false."""
        reach = self.tolerance()
        return (self.value != 0) | (reach > 0), (np.abs(self.value) <= reach) | (reach == np.inf)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.value.shape)

    @property
    def size(self) -> int:
        return int(self.value.size)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.arithmetic.stored

    def alike(self, operand: Any) -> Self:
        lifted = self.lift(operand, self.arithmetic)
        # Eager torch rounds a table of constants like any other tensor, but does not round a Python number.
        is_table = self.arithmetic.stepwise and lifted is not operand and lifted.ndim
        return lifted.may_round() if is_table and not self.is_wide else lifted

    def exactly(self, values: Array) -> Self:
        return self.lift(values, self.arithmetic)

    def as_wide_as(self, other: "Estimate") -> Self:
        if other.is_wide:
            self.is_wide = True
        return self

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        """A cast to a narrower float marks a point where a kernel may round."""
        if np.dtype(dtype).kind == "f" or is_float(dtype):
            converted = self.rounded_to(np.dtype(dtype)).copy()
            converted.is_wide = not is_narrow(dtype)
            return converted
        if np.dtype(dtype).kind == "b":
            return self != 0
        whole: Any = np.trunc(self)
        undefined = ~np.isfinite(whole.value)
        if undefined.any() or whole.tolerance().any():
            return whole.freed(undefined)
        return whole.value.astype(dtype)

    def may_round(self) -> Self:
        return self.rounded_to(self.arithmetic.stored)

    def rounded_to(self, dtype: np.dtype[Any]) -> Self:
        rounded: Self = self.rules["may_round"](self, dtype)
        return rounded

    def under(self, arithmetic: Arithmetic) -> Self:
        """The same values and errors, for steps that are taken in another arithmetic."""
        if arithmetic is self.arithmetic:
            return self
        other = object.__new__(type(self))
        vars(other).update(vars(self), arithmetic=arithmetic)
        return other

    def computed_in(
        self, dtype: str, formula: Callable[..., tuple[Any, ...]], *others: Any
    ) -> tuple[Any, ...]:
        """The formula's results, if every step may be rounded to `dtype`."""
        arithmetic = self.arithmetic.stepping_in(dtype)
        operands = [x.rounded_to(np.dtype(dtype)).under(arithmetic).copy() for x in (self, *others)]
        for operand in operands:
            operand.is_wide = False
        results = tuple(result.under(self.arithmetic) for result in formula(*operands))
        for result in results:
            result.is_wide = self.is_wide
        return results

    def covering(self, others: Iterable[Any]) -> Self:
        covered: Self = self.rules["covering"](self, [self.alike(other) for other in others])
        return covered

    def bilinear(self, product: Callable[[Array, Array], Array], a: Any, b: Any, terms: Any) -> Any:
        return self._follow("bilinear", self.rules["bilinear"], (product, *lifted(a, b), terms), {})

    def _follow(self, key: Any, rule: Rule, args: Sequence[Any], options: dict[str, Any]) -> Any:
        result = rule(*args, **options)
        if not self.arithmetic.stepwise or key not in self.rules:
            return result
        is_wide = any(x.is_wide for x in args if isinstance(x, Estimate)) or self.is_wide
        if key == (np.add, "at") and not is_wide:
            args[0][...] = args[0].may_round()
        if not isinstance(result, Estimate):
            return result
        result.is_wide = is_wide
        return result.may_round() if not is_wide and getattr(key, "__name__", key) in _ROUNDING else result


def lifted(*operands: Any) -> list[Any]:
    """Convert all operands to the class of the first one that is an `Estimate`."""
    some = next(operand for operand in operands if isinstance(operand, Estimate))
    return [some.alike(operand) for operand in operands]


def undecided_comparison(a: Estimate, b: Estimate, overlaps: Array) -> Array:
    """Where rounding could decide a comparison either way, given where the two sides' ranges overlap.

    In `x >= x.max()` the largest element is compared with itself. That is true unless another is close to it.
    """
    itself = overlaps & (a.value == b.value)
    if a.size == b.size or not itself.any():
        return overlaps
    threshold = min(a, b, key=lambda x: x.size)
    shape = (1,) * (overlaps.ndim - threshold.ndim) + threshold.shape
    rivals = overlaps.sum(tuple(at for at, length in enumerate(shape) if length == 1), keepdims=True)
    return overlaps & ~(itself & (rivals == 1) & np.isclose(a.tolerance(), b.tolerance(), 1e-3, 0))


LOGICAL: dict[np.ufunc, np.ufunc] = {
    **{ufunc: ufunc for ufunc in (np.logical_not, np.logical_and, np.logical_or)},
    np.invert: np.logical_not,
    np.bitwise_and: np.logical_and,
    np.bitwise_or: np.logical_or,
}


def logical(ufunc: np.ufunc, operands: Sequence[Estimate]) -> tuple[Array, Array]:
    """The truth of a logical function of conditions, and where rounding could change it."""
    may_be_true, may_be_false = zip(*(x.possibilities() for x in operands), strict=True)
    return ufunc(*(x.value for x in operands)), ufunc(*may_be_true) != ufunc(*map(np.invert, may_be_false))


def _choose(function: Callable[..., Array], x: Estimate, *args: Any, **options: Any) -> Array:
    x.arithmetic.journal.selects = True
    return x.arithmetic.journal.choices.make(function, x.value, x.tolerance(), *args, **options)


CHOOSING: dict[Any, Rule] = {
    function: lambda *args, function=function, **options: _choose(function, *args, **options)
    for function in (np.argmax, np.argmin, np.argsort, np.argpartition)
}
"""Rules for the functions that give positions."""
