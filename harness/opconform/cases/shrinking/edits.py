"""Small changes to a case that keep its tensors consistent with each other."""

import math
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, product
from typing import Any

import numpy as np

from opconform.cases.case import Case, Destination
from opconform.cases.drawing.tensors import assemble
from opconform.cases.outlines.dependent import chosen_values, options_for
from opconform.cases.outlines.outline import Slot
from opconform.errors import InputError, OperatorError
from opconform.spec import shapes
from opconform.spec.expression import TensorInfo
from opconform.spec.plan import info_of
from opconform.tensors import entries
from opconform.tensors.containers import (
    Array,
    Shape,
    Tensor,
    arrays_of,
    block_of,
    is_sparse,
    storage_of,
    values_of,
    with_arrays,
    with_values,
)
from opconform.tensors.convert import with_storage
from opconform.tensors.dtypes import cast, is_float


def slots_of(case: Case) -> dict[Slot, int]:
    """The lengths that can change independently."""
    plan = case.plan
    slots: dict[Slot, int] = {}
    for symbol, many in case.operator.symbols(plan.form).items():
        value = plan.names[symbol]
        slots |= {(symbol, at): n for at, n in enumerate(value)} if many else {(symbol, None): value}
    return slots


def with_tensor(case: Case, at: int, tensor: Tensor) -> Case:
    return replace(case, given=(*case.given[:at], tensor, *case.given[at + 1 :]))


def with_dtype(case: Case, dtype: str) -> Case:
    """The same case with values of another type."""

    def converted(tensor: Tensor) -> Tensor:
        return with_values(tensor, cast(values_of(tensor), dtype))

    inputs = case.operator.spec.inputs
    given = [
        converted(tensor) if name not in inputs or inputs[name].dtype == "T" else tensor
        for name, tensor in zip(case.operator.given, case.given, strict=True)
    ]
    outs = {
        at: to if to.old is None else replace(to, old=converted(to.old))
        for at, to in case.destinations.items()
    }
    attrs = case.attrs | ({"dtype": dtype} if "dtype" in case.attrs else {})
    return replace(case, given=tuple(given), attrs=attrs, destinations=outs)


def without_slices(case: Case, slot: Slot, start: int, stop: int) -> Case:
    """Remove positions `start` to `stop` from every axis that has this length. May raise OperatorError."""
    (symbol, place), length = slot, slots_of(case).get(slot)
    if length is None:  # An earlier edit has made the call match another of the spec's forms.
        raise OperatorError(f"the call has no length {symbol}")
    value, kept = case.plan.names[symbol], length - (stop - start)
    names = {
        **case.plan.names,
        symbol: kept if place is None else (*value[:place], kept, *value[place + 1 :]),
    }

    names |= (followed := _following(case, names))

    def cut(tensor: Tensor, shape: Shape) -> Tensor:
        pairs = zip(tensor.shape, shape, strict=False)
        if len(shape) != len(tensor.shape) or not all(0 <= new <= old for old, new in pairs):
            raise OperatorError("no such tensor")
        for axis, (old, new) in enumerate(zip(tensor.shape, shape, strict=True)):
            if old != new:
                tensor = entries.without_slices(
                    tensor, axis, *((start, stop) if old == length else (new, old))
                )
        return tensor

    given = []
    for name, tensor, shape in zip(case.operator.given, case.given, _given_shapes(case, names), strict=True):
        described = case.operator.spec.inputs.get(name)
        if described and described.index_into == symbol:
            if described.from_end:
                moved = _renumbered(tensor % length, start, stop, kept)
                tensor = cast(np.where(tensor < 0, moved - kept, moved), tensor.dtype)
            else:
                tensor = with_values(tensor, _renumbered(values_of(tensor), start, stop, kept))
        given.append(cut(tensor, shape))
    attrs = case.attrs | followed | ({symbol: kept} if symbol in case.attrs else {})
    return _with_outs(replace(case, given=tuple(given), attrs=attrs), case, cut)


def without_axis(case: Case, slot: Slot) -> Iterator[Case]:
    """Drop an axis of length 1, once as it is and once with the attributes that name axes moved along."""
    symbol, place = slot
    if place is None or slots_of(case)[slot] != 1:
        return
    value = case.plan.names[symbol]
    for shift in (0, 1):
        attrs = {
            name: _shifted(value, shift) if case.operator.spec.attributes[name].of else value
            for name, value in case.attrs.items()
        }
        names = {**case.plan.names, **attrs, symbol: (*value[:place], *value[place + 1 :])}
        try:
            named_axes = {name for name in attrs if case.operator.spec.attributes[name].of}
            attrs |= _following(case, names, named_axes)
            wanted = _given_shapes(case, names | attrs)
            pairs = zip(case.given, wanted, strict=True)
            if not case.operator.spec.rank_zero and any(one.shape and not shape for one, shape in pairs):
                continue
            given = tuple(map(_reshaped, case.given, wanted))
            yield _with_outs(replace(case, given=given, attrs=attrs), case, _reshaped)
        except (ValueError, ZeroDivisionError):
            continue


def listed_values(case: Case, name: str) -> list[Any]:
    """The values that cases of these shapes give to a dependent attribute."""
    try:
        return options_for(case.operator, name, case.plan.names)
    except (InputError, OperatorError):  # The list may use names that only another entry of `shapes` has.
        return []


def _following(case: Case, names: dict[str, Any], kept: Collection[str] = ()) -> dict[str, Any]:
    """The dependent attributes for other lengths. One that no longer fits keeps its place in the list."""

    def choose(name: str, options: list[Any]) -> Any:
        own, before = names[name], listed_values(case, name)
        stays = name in kept or own in options or own not in before
        return own if stays else options[before.index(own) % len(options)]

    described = case.operator.spec.inputs
    dtypes = {described[name].dtype: case.plan.names[name].dtype for name in described}
    try:
        return chosen_values(case.operator, case.plan.form, names, dtypes, choose)
    except InputError:
        return {}


def with_shapes_alike(case: Case) -> Case:
    """Give the first input's shape to every other of its size."""
    shape = tuple(case.given[0].shape)
    given = [
        _reshaped(t, shape) if math.prod(t.shape) == math.prod(shape) and not is_sparse(t) else t
        for t in case.given
    ]
    return replace(case, given=tuple(given))


def without_entries(tensor: Tensor, start: int, stop: int) -> Tensor:
    """Unstore the entries from `start` to `stop`."""
    return entries.only_entries(tensor, np.r_[:start, stop : len(tensor.data)])


def blocks_of(case: Case) -> list[Shape]:
    """The block shapes of the call's tensors."""
    infos = [*map(info_of, case.given), *(case.plan.forward or case.plan).outputs]
    return [info.block for info in infos if info and info.block]


def with_blocks_dividing(case: Case, sides: Shape) -> Case:
    """Split all blocks into ones whose sides divide these. A side of 0 leaves that axis as it is."""

    def split(tensor: Tensor, shape: Shape = ()) -> Tensor:
        block = tuple(map(math.gcd, block_of(tensor), sides))
        return with_storage(tensor, storage_of(tensor), block) if block else tensor

    attrs = {
        name: tuple(map(math.gcd, value, sides)) if name == case.operator.block_attribute else value
        for name, value in case.plan.settings.items()
    }
    return _with_outs(replace(case, given=tuple(map(split, case.given)), attrs=attrs), case, split)


def step_of(case: Case, slot: Slot) -> int:
    """The fewest positions that can be removed from the axes of this length without breaking up a block."""
    length = slots_of(case).get(slot, 0)
    for step in sorted({math.lcm(*pair) for pair in product([1, *chain(*blocks_of(case))], repeat=2)}):
        with suppress(OperatorError):
            if step < length and blocks_of(case) and without_slices(case, slot, length - step, length).plan:
                return step
    return 1


def filler(info: TensorInfo) -> Tensor:
    """A simple tensor for an output to hold before the call."""
    if info.stype == "dense":
        return np.full(info.shape, 10, info.dtype)
    cells = np.arange(min(math.prod(info.grid), 1))
    return assemble(info, cells, np.full(len(cells) * info.entry_size, 10, info.dtype), np.int64)


def _given_shapes(case: Case, names: dict[str, Any]) -> list[Shape]:
    operator = case.operator
    found = [shapes.build(case.plan.form[name], names, operator.evaluate) for name in operator.spec.inputs]
    names = names | operator.named(
        [replace(names[name], shape=shape) for name, shape in zip(operator.spec.inputs, found, strict=True)]
    )
    outputs = operator.spec.outputs if operator.is_backward else ()
    return found + [shapes.build(case.plan.form[name], names, operator.evaluate) for name in outputs]


def _with_outs(changed: Case, original: Case, fit: Any) -> Case:
    destinations = {}
    for at, to in original.destinations.items():
        info = changed.plan.outputs[at]
        assert info is not None
        old = to.old if to.old is None else fit(to.old, info.shape)
        destinations[at] = Destination(
            to.request, old if old is None or info_of(old) == info else filler(info), to.over
        )
    return replace(changed, destinations=destinations)


def _renumbered(indices: Array, start: int, stop: int, length: int) -> Array:
    """Renumber indices after a cut. One that pointed into the removed part goes to a neighbour."""
    wide = indices.astype(np.float64 if is_float(indices.dtype) else np.int64)
    moved = np.where(
        wide >= stop, wide - (stop - start), np.where(wide >= start, min(start, length - 1) + wide % 1, wide)
    )
    return cast(moved, indices.dtype)


def _shifted(axis: Any, shift: int) -> Any:
    """Move an axis number toward the end that it counts from, after an axis has been dropped."""
    if isinstance(axis, tuple):
        return tuple(dict.fromkeys(_shifted(one, shift) for one in axis))
    return axis if axis in (None, 0, -1) else axis - shift * (1 if axis > 0 else -1)


def _reshaped(tensor: Tensor, shape: Shape) -> Tensor:
    """A sparse tensor keeps its grid, so only axes inside its entries can change."""
    if not is_sparse(tensor):
        return tensor.reshape(shape)
    if (
        not shape
        or tensor.shape_defect(shape, tensor.block)
        or tensor.grid(shape, tensor.block) != info_of(tensor).grid
    ):
        raise ValueError("no such tensor")
    data = tensor.data.reshape(len(tensor.data), *tensor.entry_shape(shape, tensor.block))
    return with_arrays(tensor, (data, *arrays_of(tensor)[1:]), shape)
