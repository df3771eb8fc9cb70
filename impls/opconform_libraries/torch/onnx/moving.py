"""Operators that move or select values."""

from typing import Any

import torch
from torch.nn import functional

from opconform_libraries.onnx.translation import Ints, cuts, pad_pairs, reshaped, slices
from opconform_libraries.torch.onnx import NUMBERS, copied, kernel
from opconform_libraries.torch.tensors import Tensor

_REDUCTIONS = {"add": "sum", "mul": "prod", "max": "amax", "min": "amin", "mean": "mean"}


@kernel("Reshape")
def reshape(data: Tensor, *, shape: Ints, allowzero: bool) -> Tensor:
    return copied(data).view(reshaped(data.shape, shape, allowzero))


@kernel("Transpose")
def transpose(data: Tensor, *, perm: Ints | None) -> Tensor:
    return copied(data.permute(tuple(perm or reversed(range(data.ndim)))))


@kernel("Expand")
def expand(data: Tensor, *, shape: Ints) -> Tensor:
    return copied(data.expand(torch.broadcast_shapes(data.shape, shape)))


@kernel("Tile")
def tile(data: Tensor, *, repeats: Ints) -> Tensor:
    return data.repeat(repeats)


@kernel("Concat")
def concatenate(*inputs: Tensor, axis: int) -> Tensor:
    return torch.cat(inputs, axis)


@kernel("Split")
def split_up(data: Tensor, *, axis: int, split: Ints | None, num_outputs: int) -> Any:
    return tuple(map(copied, data.tensor_split(cuts(data.shape[axis], split, num_outputs), axis)))


@kernel("Slice", "steps == None or all(step > 0 for step in steps)")
def part(data: Tensor, **bounds: Any) -> Tensor:
    return copied(data[slices(data.ndim, **bounds)])


@kernel("Trilu")
def triangle(data: Tensor, *, k: int | None, upper: bool) -> Tensor:
    return (torch.triu if upper else torch.tril)(data, k or 0)


@kernel("DepthToSpace", "mode == 'CRD'")
def depth_to_space(data: Tensor, *, blocksize: int, mode: str) -> Tensor:
    return functional.pixel_shuffle(data, blocksize)


@kernel("SpaceToDepth", "mode == 'CRD'")
def space_to_depth(data: Tensor, *, blocksize: int, mode: str) -> Tensor:
    return functional.pixel_unshuffle(data, blocksize)


@kernel("Pad", "mode == 'constant' and data.ndim > 0")
def pad(data: Tensor, value: Tensor, *, pads: Ints, axes: Ints | None, mode: str) -> Tensor:
    widths = [width for pair in reversed(pad_pairs(pads, data.ndim, axes)) for width in pair]
    return torch.constant_pad_nd(data, widths, 0 if value is None else value.item())


@kernel("NonZero", "X.ndim > 0")
def nonzero(x: Tensor) -> Tensor:
    return torch.nonzero(x).T


@kernel("Gather")
def gather(data: Tensor, indices: Tensor, *, axis: int) -> Tensor:
    axis %= data.ndim
    picked = data.index_select(axis, _from_start(indices, data.shape[axis]).reshape(-1))
    return picked.view(data.shape[:axis] + indices.shape + data.shape[axis + 1 :])


@kernel("GatherElements")
def gather_elements(data: Tensor, indices: Tensor, *, axis: int) -> Tensor:
    return data.gather(axis, _from_start(indices, data.shape[axis]))


@kernel("ScatterElements", dtypes=NUMBERS)
def scatter_elements(data: Tensor, indices: Tensor, updates: Tensor, *, axis: int, reduction: str) -> Tensor:
    places = _from_start(indices, data.shape[axis])
    if reduction == "none":
        return data.scatter(axis, places, updates)
    return data.scatter_reduce(axis, places, updates, _REDUCTIONS[reduction])


def _from_start(indices: Tensor, length: int) -> Tensor:
    """These functions take no negative index."""
    return torch.where(indices < 0, indices + length, indices)
