"""Marks that a reference function puts on its formula, for the error bound. Plain arrays ignore them."""

from collections.abc import Callable
from typing import Any


def may_round(x: Any) -> Any:
    """Mark a point where a kernel may round `x` to the tensor's own type, such as float16."""
    return x.may_round() if hasattr(x, "may_round") else x


def bilinear(product: Callable[[Any, Any], Any], a: Any, b: Any, *, terms: Any) -> Any:
    """Return `product(a, b)`, each element of which is a sum of `terms` products of an `a` and a `b`.

    The bound then comes from `product(|a|, |b|)`, so the single products are never stored.
    `terms` is a number, or an array that broadcasts against the result.
    """
    for operand in (a, b):
        if hasattr(operand, "bilinear"):
            return operand.bilinear(product, a, b, terms)
    return product(a, b)
