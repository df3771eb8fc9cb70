"""Small changes to a case that keep its tensors consistent with each other."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from opconform.cases.case import Case, Destination
from opconform.cases.drawing.tensors import assemble, cell_size, grid_of
from opconform.cases.outlines.outline import Slot
from opconform.errors import OperatorError
from opconform.spec import shapes
from opconform.spec.expression import TensorInfo
from opconform.spec.plan import info_of
from opconform.tensors.containers import (
    Array,
    Csr,
    RowSparse,
    Shape,
    Tensor,
    is_sparse,
    stored_rows,
    values_of,
    with_values,
)
from opconform.tensors.convert import csr_from_cells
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

    def cut(tensor: Tensor, shape: Shape) -> Tensor:
        if not all(0 <= new <= old for old, new in zip(tensor.shape, shape, strict=True)):
            raise OperatorError("no such tensor")
        for axis, (old, new) in enumerate(zip(tensor.shape, shape, strict=True)):
            if old != new:
                tensor = _cut(tensor, axis, *((start, stop) if old == length else (new, old)))
        return tensor

    given = []
    for name, tensor, shape in zip(case.operator.given, case.given, _given_shapes(case, names), strict=True):
        described = case.operator.spec.inputs.get(name)
        if described and described.index_into == symbol:
            tensor = with_values(tensor, _renumbered(values_of(tensor), start, stop, kept))
        given.append(cut(tensor, shape))
    attrs = case.attrs | ({symbol: kept} if symbol in case.attrs else {})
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
            given = tuple(map(_reshaped, case.given, _given_shapes(case, names)))
            yield _with_outs(replace(case, given=given, attrs=attrs), case, _reshaped)
        except (ValueError, ZeroDivisionError):
            continue


def with_shapes_alike(case: Case) -> Case:
    """Give the first input's shape to every other of its size."""
    shape = tuple(case.given[0].shape)
    given = [
        _reshaped(t, shape) if math.prod(t.shape) == math.prod(shape) and not is_sparse(t) else t
        for t in case.given
    ]
    return replace(case, given=tuple(given))


def without_entries(tensor: Tensor, start: int, stop: int) -> Tensor:
    """Unstore some cells of a csr tensor, or some rows of a row_sparse one."""
    kept = np.r_[:start, stop : len(tensor.indices)]
    if isinstance(tensor, RowSparse):
        return RowSparse(tensor.data[kept], tensor.indices[kept], tensor.shape)
    rows = stored_rows(tensor)[kept]
    return csr_from_cells(tensor.data[kept], rows, tensor.indices[kept], tensor.shape, tensor.indices.dtype)


def filler(info: TensorInfo) -> Tensor:
    """A plain old content for an output."""
    if info.stype == "dense":
        return np.full(info.shape, 10, info.dtype)
    cells = np.arange(min(math.prod(grid_of(info)), 1))
    return assemble(info, cells, np.full(len(cells) * cell_size(info), 10, info.dtype), np.int64)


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


def _cut(tensor: Tensor, axis: int, start: int, stop: int) -> Tensor:
    count = stop - start
    shape = tuple(length - count * (at == axis) for at, length in enumerate(tensor.shape))
    if isinstance(tensor, Csr):
        cells = [stored_rows(tensor), tensor.indices.astype(np.int64)]
        kept = (cells[axis] < start) | (cells[axis] >= stop)
        cells[axis] = cells[axis] - count * (cells[axis] >= stop)
        return csr_from_cells(tensor.data[kept], cells[0][kept], cells[1][kept], shape, tensor.indices.dtype)
    if isinstance(tensor, RowSparse) and axis == 0:
        kept = (tensor.indices < start) | (tensor.indices >= stop)
        rows = tensor.indices[kept]
        return RowSparse(tensor.data[kept], np.where(rows >= stop, rows - count, rows), shape)
    values = np.delete(values_of(tensor), slice(start, stop), axis)
    return RowSparse(values, tensor.indices, shape) if is_sparse(tensor) else values


def _renumbered(indices: Array, start: int, stop: int, length: int) -> Array:
    """Indices follow their slices. One into a removed slice goes to a neighbour."""
    wide = indices.astype(np.float64 if is_float(indices.dtype) else np.int64)
    moved = np.where(
        wide >= stop, wide - (stop - start), np.where(wide >= start, min(start, length - 1) + wide % 1, wide)
    )
    return cast(moved, indices.dtype)


def _shifted(axis: Any, shift: int) -> Any:
    """Toward the end of the axes that it counts from."""
    if isinstance(axis, tuple):
        return tuple(dict.fromkeys(_shifted(one, shift) for one in axis))
    return axis if axis in (None, 0, -1) else axis - shift * (1 if axis > 0 else -1)


def _reshaped(tensor: Tensor, shape: Shape) -> Tensor:
    if (
        not shape
        or (is_sparse(tensor) and shape[0] != tensor.shape[0])
        or (isinstance(tensor, Csr) and shape != tensor.shape)
    ):
        raise ValueError("no such tensor")
    if isinstance(tensor, RowSparse):
        return RowSparse(tensor.data.reshape(len(tensor.indices), *shape[1:]), tensor.indices, shape)
    return tensor if isinstance(tensor, Csr) else tensor.reshape(shape)
