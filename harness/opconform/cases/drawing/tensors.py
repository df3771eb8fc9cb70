"""Drawing the tensors of a planned call."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform.cases.drawing.indices import draw_indices, spoil
from opconform.cases.drawing.patterns import draw_cells
from opconform.cases.drawing.recipe import Recipe
from opconform.cases.drawing.values import ECHOING_REGIMES, draw_truth, draw_values, with_edges, within
from opconform.spec.expression import TensorInfo
from opconform.spec.plan import Plan
from opconform.spec.schema import KernelError
from opconform.spec.storing import row_demands
from opconform.tensors.containers import Array, Tensor, values_of, with_values
from opconform.tensors.convert import from_keys, to_dense, zeros
from opconform.tensors.dtypes import is_float, kind_of


def possible_errors(plan: Plan) -> list[KernelError]:
    """The errors that a kernel must raise in a call like this one, should the data be bad."""
    operator = plan.operator
    return [
        error
        for error in operator.direction.errors
        if not error.when or operator.evaluate(error.when, plan.names)
    ]


def given_infos(plan: Plan) -> list[TensorInfo]:
    return [plan.names[name] for name in plan.operator.given]


def assemble(info: TensorInfo, cells: Array, values: Array, index_dtype: Any) -> Tensor:
    """Build a sparse tensor whose entries lie at `cells`, which are flat positions in its grid."""
    return from_keys(info.stype, info.shape, info.block, cells, values, index_dtype)


_PLAIN = Recipe("")


class TensorDrawer:
    """Later tensors can echo earlier ones: the same pattern, equal or opposite values, indices that hit."""

    def __init__(self, rng: np.random.Generator, recipe: Recipe, plan: Plan) -> None:
        self._rng = rng
        self._recipe = recipe
        self._plan = plan
        self._cells: dict[tuple[int, ...], Array] = {}
        self._first: Tensor | None = None
        self._stored: dict[int, Array] = {}

    def given(self) -> tuple[Tensor, ...]:
        operator, tensors = self._plan.operator, []
        for name, info in zip(operator.given, given_infos(self._plan), strict=True):
            is_seen = name in operator.inputs or any(
                used in operator.spec.outputs for used in operator.inputs
            )
            only = self._recipe.only
            recipe = self._recipe if only is None or operator.inputs[only : only + 1] == (name,) else _PLAIN
            tensors.append(
                self._tensor(name, info, recipe)
                if is_seen
                else zeros(info.stype, info.shape, info.dtype, info.block)
            )
        return tuple(tensors)

    def revalued(self, given: Sequence[Tensor]) -> tuple[Tensor, ...]:
        """Draw new values for these tensors, and keep their patterns and indices."""
        tensors = []
        for name, info, tensor in zip(self._plan.operator.given, given_infos(self._plan), given, strict=True):
            described, old = self._plan.operator.spec.inputs.get(name), values_of(tensor)
            if not (described and described.index_into):
                tensor = with_values(tensor, self._values(name, info, old.size, None).reshape(old.shape))
            if self._first is None and described and described.dtype == "T":
                self._first = tensor
            tensors.append(tensor)
        return tuple(tensors)

    def prefill(self, info: TensorInfo, request: str) -> Tensor:
        """Draw what an output holds before the call, in values that are noticed if the kernel leaves them."""
        cells = None if info.stype == "dense" else draw_cells(self._rng, info, "random", None)
        count = info.size if cells is None else len(cells) * info.entry_size
        regime = "positive" if self._recipe.values in ("whole", "positive") else "ordinary"
        values = draw_values(self._rng, count, info.dtype, regime)
        if request != "add" and is_float(info.dtype):
            values[1::2] = np.nan  # This survives being multiplied by 0.
        return (
            values.reshape(info.shape)
            if cells is None
            else assemble(info, cells, values, self._index_dtype(info))
        )

    def _index_dtype(self, info: TensorInfo) -> Any:
        return np.int64 if max(info.grid) >= 2**31 or self._rng.random() < 0.5 else np.int32

    def _tensor(self, name: str, info: TensorInfo, recipe: Recipe) -> Tensor:
        """Draw one tensor. `recipe` gives its pattern and the width of its indices."""
        if info.stype == "dense":
            tensor = self._values(name, info, info.size, None).reshape(info.shape)
        else:
            grid = info.grid
            if name in (demands := row_demands(self._plan)):
                is_empty = demands[name] and (recipe.pattern == "empty" or self._rng.random() < 0.15)
                cells = np.arange(0 if is_empty else grid[0])
            else:
                cells = self._cells[grid] = draw_cells(self._rng, info, recipe.pattern, self._cells.get(grid))
            if recipe.index_width == "int32":
                cells = cells[np.maximum(*np.divmod(cells, max(grid[1], 1))) < 2**31]
            values = self._values(name, info, len(cells) * info.entry_size, cells)
            tensor = assemble(info, cells, values, recipe.index_width or self._index_dtype(info))
            axis = 0 if info.stores_rows else 1
            self._stored[info.shape[axis]] = tensor.cells()[axis].ravel()
        described = self._plan.operator.spec.inputs.get(name)
        if self._first is None and described and described.dtype == "T":
            self._first = tensor
        return tensor

    def _values(self, name: str, info: TensorInfo, count: int, cells: Array | None) -> Array:
        rng, regime = self._rng, self._recipe.values
        described = self._plan.operator.spec.inputs.get(name)
        if described and described.index_into:
            return self._indices(
                name, info, count, self._plan.operator.evaluate(described.index_into, self._plan.names)
            )
        if kind_of(info.dtype) == "bool" or (described and described.values == "truth"):
            return draw_truth(rng, count, info.dtype, regime)
        values = draw_values(rng, count, info.dtype, regime)
        if regime == "holes" and info.stype == "dense" and info.ndim > 1 and count:
            values.reshape(info.shape)[np.append(rng.random(info.shape[0] - 1) < 0.3, True)] = 0
        if regime == "holes" and info.stype == "dense" and count == info.size:
            self._clear_blocks(values.reshape(info.shape))
        if regime in ECHOING_REGIMES and (echo := self._echo(info, count, cells)) is not None:
            neighbour = (echo.view(f"u{echo.itemsize}") ^ 1).view(echo.dtype)
            values = np.where(
                rng.random(count) < 0.8, {"equal": echo, "opposite": -echo}.get(regime, neighbour), values
            )
        if regime == "first step" and self._first is not None:  # No state yet, and few gradients.
            is_state = any(one.overwrites == name for one in self._plan.operator.spec.outputs.values())
            values[is_state | (rng.random(count) < 0.5)] = 0
        if regime == "unbalanced" and is_float(info.dtype):
            values *= 64 if self._first is None else 1 / 64
        if regime == "edges":
            values = with_edges(
                rng, values, [one for one in self._plan.attrs.values() if type(one) in (int, float)]
            )
        if (
            described
            and described.values == "divisor"
            and not is_float(info.dtype)
            and regime not in ("zeros", "holes")
        ):
            values[values == 0] = 1  # One zero makes the whole call an error, and nothing else is tested.
        strays = is_float(info.dtype) and regime in ("special", "infinite", "edges")
        if described and described.domain and not strays:
            values = within(values, described.domain)
        return values

    def _clear_blocks(self, dense: Array) -> None:
        """Zero some blocks of an input that the result divides into blocks, which chance seldom does."""
        for info in self._plan.outputs:
            if info and info.block and info.shape == dense.shape:
                dense[np.kron(self._rng.random(info.grid) < 0.4, np.ones(info.block, bool))] = 0

    def _echo(self, info: TensorInfo, count: int, cells: Array | None) -> Array | None:
        """The values that the first tensor has in the same places."""
        first = self._first
        if (
            first is None
            or first.dtype != info.dtype
            or math.prod(first.shape) != info.size
            or not 0 < info.size < 1 << 23
            or (cells is None and count != info.size)
        ):
            return None
        dense = to_dense(first).reshape(info.shape)
        places = ... if cells is None else assemble(info, cells, np.zeros(count, bool), np.int64).cells()
        return dense[places].reshape(count)

    def _indices(self, name: str, info: TensorInfo, count: int, length: int) -> Array:
        recipe = self._recipe
        check = next((error for error in possible_errors(self._plan) if error.out_of_range == name), None)
        regime = "inside" if recipe.size in ("far", "huge") else recipe.indices
        if self._plan.operator.spec.inputs[name].in_range:
            kept = KernelError(out_of_range=name, before_truncation=True, doc="")
            inside = draw_indices(
                self._rng, count, info.dtype, length, regime, kept, self._stored.get(length)
            )
            if self._plan.operator.spec.inputs[name].from_end and regime in ("mixed", "edges"):
                inside[self._rng.random(count) < 0.4] -= length
            return inside
        indices = draw_indices(self._rng, count, info.dtype, length, regime, check, self._stored.get(length))
        # With two index inputs, each gets its turn at being the only bad one.
        checked = [error.out_of_range for error in possible_errors(self._plan)]
        if check and recipe.bad_index and count and name == checked[recipe.seed % len(checked)]:
            place = self._rng.choice([0, 0.5, 1]) if recipe.bad_place is None else recipe.bad_place
            spoil(indices, length, recipe.bad_index, place)
        return indices
