"""The messages that describe a wrong value."""

from typing import Any

import numpy as np

from opconform.judge.bounds import Bounded
from opconform.judge.typical import Departure
from opconform.judge.verdict import Fault
from opconform.tensors.containers import Array, Tensor, values_of, with_values
from opconform.tensors.dtypes import cast
from opconform.tensors.entries import coordinates
from opconform.tensors.memory import POISON
from opconform.tracing.stand_in import centre


def typical_fault(name: str, expected: Tensor, found: Array, typical: Departure) -> Fault:
    worst = int(np.argmax(typical.scores))
    wanted, seen = values_of(expected).value.flat[worst], found.flat[worst]
    message = f"{_place(name, expected, worst)} is {seen!s}, expected {cast(wanted, found.dtype)!s}"
    if np.isfinite(seen):
        message += f", off by {abs(float(seen) - float(wanted)):.2g}"
    marks = _marks(expected, typical.outliers, worst)
    return Fault(
        *_kind_of(seen, bool(np.isfinite(seen)), f"{message} ({typical.finding()})"), marks, typical.share
    )


def _place(name: str, tensor: Tensor, position: int) -> str:
    return name + (str(list(coordinates(tensor, position))) if tensor.shape else "")


def _marks(expected: Tensor, wrong: Array, worst: int) -> Tensor:
    marks = np.zeros(values_of(expected).shape, np.int8)
    marks.flat[wrong], marks.flat[worst] = 1, 2
    return with_values(expected, marks)


def _kind_of(seen: Any, is_finite: bool, message: str) -> tuple[str, str]:
    if seen.itemsize > 1 and set(seen.tobytes()) == {POISON}:
        return "memory", f"{message}. That is filler from memory that was never written, or is out of bounds"
    return "value" if is_finite else "non-finite", message


def value_fault(name: str, expected: Tensor, found: Array, wrong: Array) -> Fault:
    values = values_of(expected)
    wanted, seen = values.reshape(-1)[wrong], found.reshape(-1)[wrong]
    nearest = cast(centre(wanted), found.dtype)
    allowance = wanted.tolerance() if isinstance(wanted, Bounded) else np.zeros(len(wrong))
    with np.errstate(all="ignore"):
        errors = np.abs(
            seen.astype(np.longdouble) - (wanted.value if isinstance(wanted, Bounded) else wanted)
        )
    worst = int(np.argmax(np.where(np.isfinite(errors), errors, -1)))
    finite = bool(np.isfinite(errors[worst]))
    message = f"{_place(name, expected, int(wrong[worst]))} is {seen[worst]!s}, expected "
    if allowance[worst] and finite:
        message += f"{nearest[worst]!s} ± {float(allowance[worst]):.2g}, off by {float(errors[worst]):.2g}"
    else:
        message += f"{'' if allowance[worst] else 'exactly '}{nearest[worst]!s}"
    message += f" ({len(wrong)} of {found.size} elements differ)"
    return Fault(*_kind_of(seen[worst], finite, message), _marks(expected, wrong, int(wrong[worst])))
