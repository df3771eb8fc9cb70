"""The values that cases give to attributes."""

import math
from typing import Any

from opconform.spec.optional import subsets
from opconform.spec.schema import Attribute
from opconform.tensors.containers import ANY
from opconform.tensors.dtypes import fits, integer_range, is_float

_ORDINARY = (2.5, -3.0, 0.1, 7.0, -1 / 3)
_SPECIAL = (1.0, 0.0, -0.0, -1.0, 0.25, 1000.0, 1e-5, 1e30, math.nan, math.inf, -math.inf)
_WHOLE = (3, -7, 2, 10)
_LARGEST_ORDINARY = 100
"""Beyond the ordinary values of tensors, an attribute decides every comparison with them alone."""


def is_number(attribute: Attribute) -> bool:
    """Whether cases draw it as a number. One with `among` is a discrete choice like any other."""
    return attribute.type in ("float", "scalar") and not attribute.among


def ordinary_numbers(attribute: Attribute, dtype: str) -> tuple[Any, ...]:
    """The usual values of a number. 0 would erase the result, and a kernel could ignore a 1."""
    if attribute.draw:
        usable = (value for value in attribute.draw if abs(value) <= _LARGEST_ORDINARY)
        return tuple(value for value in usable if value not in (0, 1)) or attribute.draw
    return _ORDINARY if is_float(dtype) else tuple(value for value in _WHOLE if fits(value, dtype)) or (1,)


def all_numbers(attribute: Attribute, dtype: str) -> tuple[Any, ...]:
    if attribute.draw:
        return attribute.draw
    if is_float(dtype):
        return _ORDINARY + _SPECIAL
    least, greatest = integer_range(dtype)
    edges = (1, 0, -1, 8, 97, 2**24 + 1, 2**53 + 1, greatest, least)
    return tuple(dict.fromkeys(value for value in _WHOLE + edges if fits(value, dtype)))


def witnesses(attribute: Attribute) -> tuple[Any, ...]:
    """The values to try when a rule has a condition on this number. Whole ones come first."""
    usual = attribute.draw or (3, -7, 0, 1)
    return tuple(sorted(usual, key=lambda value: not (math.isfinite(value) and value == int(value))))


def discrete_values(attribute: Attribute, ndim: int) -> tuple[Any, ...]:
    """The values of an attribute that is not a number. `ndim` is the rank of the tensor it refers to."""
    nothing = (None,) if not attribute.required and attribute.default is None else ()
    if attribute.draw or attribute.among:
        return tuple(tuple(value) if isinstance(value, list) else value for value in attribute.draw)
    match attribute.type:
        case "bool":
            return False, True
        case "choice":
            return attribute.choices + nothing
        case "storage":
            return nothing + ANY
        case "dtype":
            return nothing + attribute.choices
        case "outputs":
            return tuple(subsets(attribute.choices))
        case "count":
            return (None,)
        case "axis":
            return (*nothing, *range(ndim), *range(-ndim, 0))
    several = [(), (0,), (ndim - 1,), (0, ndim - 1), (-1, 0), (1, 0), (1, 2), tuple(range(ndim))]
    # Alternate axes cannot be merged into fewer.
    several += [tuple(range(first, ndim, 2)) for first in (0, 1) if ndim > 3]
    return (*nothing, *range(ndim), *range(-ndim, 0), *dict.fromkeys(several))
