"""Picking, joining and slicing."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from opconform_libraries.torch.gradients import Pass, Positions, recorded
from opconform_libraries.torch.registry import FLOATS, INDEX_TYPES, backward, kernel
from opconform_libraries.torch.tensors import Tensor, from_rows

_Bounds = Sequence[int | None]

_INDEXED = {"indices": INDEX_TYPES}
_FORWARD_STEPS = "all(one is None or one > 0 for one in step)"


@kernel("where", "dense|csr", "dense", "dense", out=True)
def where(condition: Tensor, x: Tensor, y: Tensor, *, out: Tensor = None) -> Tensor:
    mask = condition.bool().to_dense()
    return torch.where(mask.reshape(mask.shape + (1,) * (x.ndim - mask.ndim)), x, y, out=out)


@backward("where", "dense", "dense|csr", dtypes=FLOATS)
def where_backward(out_grad: Tensor, condition: Tensor, *, wrt: Positions) -> Pass:
    return recorded(where, [condition, out_grad, out_grad], out_grad, wrt)


def positions(indices: Tensor, length: int, mode: str) -> Tensor:
    if mode == "raise":
        return indices
    return indices.clamp(0, length - 1) if mode == "clip" else indices.remainder(length)


@kernel("take", "dense", "dense", dtypes=_INDEXED, out=True, when="indices.ndim == 1")
def take_listed(a: Tensor, indices: Tensor, *, axis: int, mode: str, out: Tensor = None) -> Tensor:
    return torch.index_select(a, axis, positions(indices, a.shape[axis], mode), out=out)


@kernel("take", "dense", "dense", dtypes=_INDEXED)
def take(a: Tensor, indices: Tensor, *, axis: int, mode: str) -> Tensor:
    axis %= a.ndim
    taken = take_listed(a, indices.reshape(-1), axis=axis, mode=mode)
    return taken.reshape(a.shape[:axis] + indices.shape + a.shape[axis + 1 :])


@backward("take", "dense", "dense", "dense", dtypes={"out_grad": FLOATS, **_INDEXED})
def take_backward(out_grad: Tensor, a: Tensor, indices: Tensor, *, wrt: Positions, **attributes: Any) -> Pass:
    return recorded(partial(take, **attributes), [a, indices], out_grad, wrt)


@kernel("retain", "row_sparse", "dense", dtypes=_INDEXED)
def retain(data: Tensor, indices: Tensor) -> Tensor:
    """`index_select` numbers the rows anew. Mapping them back is faster than `sparse_mask`."""
    rows = indices.unique().long()
    picked = data.index_select(0, rows)
    return from_rows(rows[picked._indices()[0]], picked._values(), data.shape)


@kernel("retain.backward", "dense", "dense", dtypes=_INDEXED)
def retain_backward(out_grad: Tensor, indices: Tensor, *, wrt: Positions) -> tuple[Tensor, None]:
    rows = indices.unique().long()
    return from_rows(rows, out_grad.index_select(0, rows), out_grad.shape), None


@kernel("concat", "dense...", out=True)
def concat(*data: Tensor, dim: int, out: Tensor = None, **_: Any) -> Tensor:
    return torch.cat(data, dim, out=out)


@backward("concat", "dense", "dense...", dtypes=FLOATS)
def concat_backward(out_grad: Tensor, *data: Tensor, dim: int, wrt: Positions, **_: Any) -> Pass:
    return recorded(partial(concat, dim=dim), data, out_grad, wrt)


@kernel("slice", "dense", when=_FORWARD_STEPS)
def window(data: Tensor, *, begin: _Bounds, end: _Bounds, step: _Bounds) -> Tensor:
    return data[tuple(map(slice, begin, end, step or [None] * len(begin)))].clone()


@backward("slice", "dense", "dense", dtypes=FLOATS, when=_FORWARD_STEPS)
def window_backward(out_grad: Tensor, data: Tensor, *, wrt: Positions, **attributes: Any) -> Pass:
    return recorded(partial(window, **attributes), [data], out_grad, wrt)
