"""Shrinking a failing case to a few small, round values."""

import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import takewhile

import numpy as np

from opconform.cases.case import Case, Destination
from opconform.cases.outlines.outline import Slot
from opconform.cases.shrinking import edits
from opconform.errors import OperatorError
from opconform.spec.attributes import setting
from opconform.tensors.containers import (
    Array,
    Tensor,
    index_dtype_of,
    is_sparse,
    map_arrays,
    values_of,
    with_values,
)
from opconform.tensors.dtypes import cast, fits

_FEW = 32
_ROUNDS = 4


class OutOfBudget(Exception):
    """Raised by the predicate to end the shrinking with the best case so far."""


def shrink(case: Case, still_fails: Callable[[Case], bool]) -> Case:
    shrinker = _Shrinker(case, still_fails)
    try:
        for _ in range(_ROUNDS):
            before = shrinker.case
            shrinker.drop_extras()
            shrinker.shorten_axes()
            shrinker.split_blocks()
            shrinker.drop_axes()
            shrinker.drop_entries()
            shrinker.simplify_attributes()
            shrinker.simplify_values()
            if shrinker.case is before:
                break
    except OutOfBudget:
        pass
    return shrinker.case


def _is_round(values: Array) -> Array:
    with np.errstate(all="ignore"):
        return (
            (values == np.trunc(values))
            & (values >= -10)
            & (values <= 20)
            & ~((values == 0) & np.signbit(values))
        )


def _rounder(value: float) -> list[float]:
    """Numbers that are plainer than `value`, the plainest first."""
    plain: list[float] = [1, 2, 3, 0, -1, -2, 0.5, -0.5, 1.5, 0.1]
    if math.isfinite(value) and value:
        power = math.copysign(2.0 ** min(math.floor(math.log2(abs(value))), 1023), value)
        plain += [
            type(value)(float(f"{value:.1g}")),
            power,
            int(power) + 1,
            type(value)(float(f"{value:.3g}")),
        ]
    return plain[: plain.index(value)] if value in plain and value != 0 else plain


class _Shrinker:
    def __init__(self, case: Case, still_fails: Callable[[Case], bool]) -> None:
        self.case = case
        self._still_fails = still_fails

    def _try(self, make: Callable[[], Case]) -> bool:
        try:
            candidate = make().made_valid()
            fails = self._still_fails(candidate)
        except OperatorError:
            return False
        if fails:
            self.case = candidate
        return fails

    def _try_with(self, **changes: object) -> bool:
        return self._try(lambda: replace(self.case, **changes))  # type: ignore[arg-type]

    def drop_extras(self) -> None:
        for at, to in list(self.case.destinations.items()):
            others = {key: value for key, value in self.case.destinations.items() if key != at}
            layouts = {
                key: value
                for key, value in self.case.layouts.items()
                if key != self.case.operator.outputs[at]
            }
            if not self._try_with(destinations=others, layouts=layouts) and to.request == "add":
                self._try_with(destinations=others | {at: Destination("write", to.old)})
        for name in list(self.case.layouts):
            self._try_with(layouts={key: value for key, value in self.case.layouts.items() if key != name})
        if self.case.twin:
            self._try_with(twin=None)
        for at in self.case.wrt or ():
            if self.case.wrt != (at,):
                self._try_with(
                    wrt=(at,), destinations={k: v for k, v in self.case.destinations.items() if k == at}
                )
        for at, described in enumerate(self.case.operator.spec.inputs.values()):
            # An odd type of index looks like a cause.
            if (
                described.index_into
                and (indices := self.case.given[at]).dtype != np.int64
                and not is_sparse(indices)
            ):
                self._try(partial(edits.with_tensor, self.case, at, cast(indices, np.int64)))
        if any(is_sparse(tensor) and index_dtype_of(tensor) != np.int64 for tensor in self.case.given):
            widened = [
                with_values(map_arrays(partial(cast, dtype=np.int64), t), values_of(t))
                for t in self.case.given
            ]
            self._try_with(given=tuple(widened))
        alike = edits.with_shapes_alike(self.case)
        if [t.shape for t in alike.given] != [t.shape for t in self.case.given]:
            self._try(lambda: alike)

    def shorten_axes(self) -> None:
        slots = edits.slots_of(self.case)
        for slot in sorted(slots, key=slots.__getitem__, reverse=True):
            step = edits.step_of(self.case, slot)
            self._cut_to_a_power_of_two(slot, step)
            self._shorten([slot], step)

        # A fault may need two lengths to be equal.
        slots = edits.slots_of(self.case)
        for length in set(slots.values()):
            alike = [slot for slot in slots if slots[slot] == length]
            if len(alike) > 1:
                self._shorten(alike, math.lcm(*(edits.step_of(self.case, slot) for slot in alike)))

    def _shorten(self, slots: list[Slot], step: int) -> None:
        """Remove the same runs from each of these slots, in whole steps."""
        self._remove(
            lambda: self._length(slots[0]) // step,
            lambda start, stop: self._without_slices(slots, start * step, stop * step),
            least=1,
        )

    def split_blocks(self) -> None:
        """Try smaller blocks. Both sides shrink together first, since a fault may need square blocks."""
        for axes in (0, 1), (0,), (1,):
            longest = max((block[at] for block in edits.blocks_of(self.case) for at in axes), default=1)
            divisors = [side for side in range(1, longest) if longest % side == 0]
            sides = [(side * (0 in axes), side * (1 in axes)) for side in divisors]
            any(self._try(partial(edits.with_blocks_dividing, self.case, one)) for one in sides)

    def _cut_to_a_power_of_two(self, slot: Slot, step: int) -> None:
        """Try powers of two first. They are quick, and meet conditions such as `n % 128 == 0`."""
        length = self._length(slot)
        for kept in (step << power for power in range((length // step).bit_length() - 1) if length > _FEW):
            if self._try(partial(self._without_slices, [slot], kept, length)):
                return

    def _without_slices(self, slots: list[Slot], start: int, stop: int) -> Case:
        return reduce(lambda case, slot: edits.without_slices(case, slot, start, stop), slots, self.case)

    def _length(self, slot: Slot) -> int:
        return edits.slots_of(self.case).get(slot, 0)

    def _remove(self, length: Callable[[], int], without: Callable[[int, int], Case], least: int) -> None:
        """Take ever smaller runs off either end or out of the middle. This bisects a threshold too."""
        run = length() - least
        while run >= 1:
            count = length()
            starts = (
                range(count - 1, -1, -1)
                if run == 1 and count <= 8
                else dict.fromkeys([count - run, 0, (count - run) // 2])
            )
            if count - run >= least and any(
                self._try(partial(without, start, start + run)) for start in starts
            ):
                run = min(run, length() - least)
            else:
                run = (run + 1) // 2 if run > 1 else 0

    def drop_axes(self) -> None:
        for slot in reversed(edits.slots_of(self.case)):
            if slot in edits.slots_of(self.case):
                any(
                    self._try(partial(replace, candidate))
                    for candidate in edits.without_axis(self.case, slot)
                )

    def drop_entries(self) -> None:
        for at in (at for at, tensor in enumerate(self.case.given) if is_sparse(tensor)):
            self._remove(partial(self._stored, at), partial(self._without_entries, at), least=0)

    def _stored(self, at: int) -> int:
        return len(self.case.given[at].data)

    def _without_entries(self, at: int, start: int, stop: int) -> Case:
        return edits.with_tensor(self.case, at, edits.without_entries(self.case.given[at], start, stop))

    def simplify_attributes(self) -> None:
        spec = self.case.operator.spec
        for name, kind in spec.attributes.items():
            if kind.type in ("count", "length", "block") or name == "dtype":
                continue
            value = self.case.attrs[name]
            defaults = [] if kind.required else [setting(spec, name, kind.default, self.case.plan.dtype)]
            if value not in defaults:
                numbers = _rounder(value) if kind.type in ("float", "scalar") and value is not None else []
                # Where a spec says which numbers to draw, others may be outside the operator's domain.
                numbers = [number for number in numbers if not kind.draw or number in kind.draw]
                if kind.among:
                    numbers = list(
                        takewhile(partial(operator.ne, value), edits.listed_values(self.case, name))
                    )
                any(self._try_with(attrs=self.case.attrs | {name: other}) for other in defaults + numbers)

    def simplify_values(self) -> None:
        for at, to in list(self.case.destinations.items()):
            info = self.case.plan.outputs[at]
            if info and to.old is not None and not (values_of(to.old) == 10).all():
                self._try_with(
                    destinations=self.case.destinations | {at: replace(to, old=edits.filler(info))}
                )
        for at in range(len(self.case.given)):
            if _is_round(self._values(at)).all() and self._values(at).size <= _FEW:
                continue
            if not any(self._try_values(at, values) for values in self._plain_wholes(at)):
                self._simplify_each(at)

    def _values(self, at: int) -> Array:
        return values_of(self.case.given[at]).reshape(-1)

    def _try_values(self, at: int, values: Array) -> bool:
        tensor: Tensor = self.case.given[at]
        values = cast(values, tensor.dtype).reshape(values_of(tensor).shape)
        if values.tobytes() == values_of(tensor).tobytes():
            return True
        return self._try(lambda: edits.with_tensor(self.case, at, with_values(tensor, values)))

    def _plain_wholes(self, at: int) -> Iterator[Array]:
        """Yield simple values to try.

        The first count on from the earlier tensors, so that each is distinct.
        """
        count = self._values(at).size
        if count <= _FEW:
            start = 1 + sum(min(self._values(earlier).size, 4) for earlier in range(at))
            yield np.arange(start, start + count) % 21
        yield from (np.ones(count), np.zeros(count))

    def _simplify_each(self, at: int) -> None:
        if self._values(at).size > _FEW:
            self._try_values(at, np.round(self._values(at)))
            return
        for place in np.flatnonzero(~_is_round(self._values(at))):
            for number in _rounder(self._values(at)[place].item()):
                values = self._values(at).copy()
                if fits(number, values.dtype):
                    with np.errstate(over="ignore"):
                        values[place] = number
                    if self._try_values(at, values):
                        break
