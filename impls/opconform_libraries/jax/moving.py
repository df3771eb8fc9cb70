"""Operators that move or select values."""

from typing import Any

import jax.numpy as jnp

from opconform_libraries.jax import kernel
from opconform_libraries.onnx import Array
from opconform_libraries.onnx.translation import Ints, cuts, pad_pairs, reshaped, slices


@kernel("Reshape")
def reshape(data: Array, *, shape: Ints, allowzero: bool) -> Array:
    return data.reshape(reshaped(data.shape, shape, allowzero))


@kernel("Transpose")
def transpose(data: Array, *, perm: Ints | None) -> Array:
    return jnp.transpose(data, perm)


@kernel("Expand")
def expand(data: Array, *, shape: Ints) -> Array:
    return jnp.broadcast_to(data, jnp.broadcast_shapes(data.shape, shape))


@kernel("Tile")
def tile(data: Array, *, repeats: Ints) -> Array:
    return jnp.tile(data, repeats)


@kernel("Concat")
def concatenate(*inputs: Array, axis: int) -> Array:
    return jnp.concatenate(inputs, axis)


@kernel("Split")
def split_up(data: Array, *, axis: int, split: Ints | None, num_outputs: int) -> tuple[Array, ...]:
    return tuple(jnp.split(data, cuts(data.shape[axis], split, num_outputs), axis))


@kernel("Slice", "steps == None or all(step > 0 for step in steps)")
def part(data: Array, **bounds: Any) -> Array:
    return data[slices(data.ndim, **bounds)]


@kernel("Trilu")
def triangle(data: Array, *, k: int | None, upper: bool) -> Array:
    return (jnp.triu if upper else jnp.tril)(data, k or 0)


@kernel("Pad", "data.ndim > 0 and data.size > 0 and all(width >= 0 for width in pads)")
def pad(data: Array, value: Array, *, pads: Ints, axes: Ints | None, mode: str) -> Array:
    options = {"constant_values": value} if mode == "constant" and value is not None else {}
    return jnp.pad(data, pad_pairs(pads, data.ndim, axes), mode, **options)


@kernel("Gather")
def gather(data: Array, indices: Array, *, axis: int) -> Array:
    return jnp.take(data, indices, axis)
