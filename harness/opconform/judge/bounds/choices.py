"""The orderings that a formula computes, such as an argmax or a top-k, and which other orders are valid."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from opconform.tensors.containers import Array


@dataclass(eq=False)
class Ranking:
    """One call that orders keys. A row is one slice along its axis, and an order is ascending."""

    keys: Array
    tolerance: Array
    axis: int
    cuts: Array | None
    """The gaps between neighbours at which the order matters, as in a partition. None means all gaps."""

    @cached_property
    def order(self) -> Array:
        return np.argsort(self.keys, kind="stable")

    @cached_property
    def _ends(self) -> tuple[Array, Array]:
        """The least and greatest that each key may be. A NaN may be anywhere, since sorts differ on it."""
        anywhere = np.isnan(self.keys) | ~(self.tolerance < np.inf)
        low, high = self.keys - self.tolerance, self.keys + self.tolerance
        return np.where(anywhere, -np.inf, low), np.where(anywhere, np.inf, high)

    def _extremes(self, order: Array, before: Array, after: Array) -> tuple[Array, Array]:
        """For each gap in an order: the greatest `before` on its left, and the least `after` on its right."""
        before, after = (np.take_along_axis(ends, order, 1) for ends in (before, after))
        return np.maximum.accumulate(before, 1)[:, :-1], np.minimum.accumulate(after[:, ::-1], 1)[:, -2::-1]

    def allows(self, order: Array) -> Array:
        """For each row, whether keys within their tolerance could be in this order."""
        holds = np.less_equal(*self._extremes(order, *self._ends))
        return (holds if self.cuts is None else holds[:, self.cuts[self.cuts < holds.shape[1]]]).all(1)

    @cached_property
    def open_places(self) -> Array:
        """The gaps in the reference's order across which rounding could make keys change places."""
        low, high = self._ends
        return np.greater_equal(*self._extremes(self.order, high, low))


Chooser = Callable[[Ranking], Array]


@dataclass
class Choices:
    """The orderings in one run of a reference. They are numbered in the order of their calls."""

    choosers: dict[int, Chooser] = field(default_factory=dict)
    """For some of those numbers, a function that gives the order to take in place of the reference's."""
    rankings: list[Ranking] = field(default_factory=list)

    def make(
        self, function: Callable[..., Array], keys: Array, tolerance: Array, *args: Any, **options: Any
    ) -> Array:
        """Call an ordering function such as `np.argsort`, record its ranking, and apply any chooser."""
        cuts, is_extreme = None, function in (np.argmax, np.argmin)
        own: Array = function(keys, *args, **options) if is_extreme else None
        if function is np.argpartition:
            kth, args = (np.atleast_1d(args[0]), args[1:]) if args else (np.atleast_1d(options["kth"]), args)
        axis = args[0] if args else options.get("axis", None if is_extreme else -1)
        if axis is None:
            keys, tolerance, axis = keys.reshape(-1), tolerance.reshape(-1), 0
        if function is np.argpartition:
            kth = kth % max(keys.shape[axis], 1)
            cuts = np.concatenate([kth[kth > 0] - 1, kth])
        moved = np.moveaxis(-keys if function is np.argmax else keys, axis, -1)
        if is_extreme:  # A NaN wins, as it does in a maximum.
            moved = np.where(np.isnan(moved), -np.inf, np.maximum(moved, np.finfo(moved.dtype).min))
        rows = (int(np.prod(moved.shape[:-1])), moved.shape[-1])
        ranking = Ranking(
            moved.reshape(rows),
            np.moveaxis(tolerance, axis, -1).reshape(rows),
            axis - keys.ndim * (axis >= 0),
            np.zeros(1, int) if is_extreme else cuts,
        )
        chooser = self.choosers.get(len(self.rankings))
        self.rankings.append(ranking)
        if is_extreme:
            return chooser(ranking)[:, 0].reshape(np.shape(own))[()] if chooser else own
        return np.moveaxis((chooser(ranking) if chooser else ranking.order).reshape(moved.shape), -1, axis)
