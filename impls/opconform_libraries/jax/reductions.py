"""Reductions, running totals and ordering."""

from functools import partial
from typing import Any

import jax.numpy as jnp
from jax import lax, nn

from opconform_libraries.jax import FLOATS, kernel
from opconform_libraries.onnx import Array
from opconform_libraries.onnx.translation import REDUCES, Ints, reduced_axes


def _reduced(function: Any, data: Array, *, axes: Ints | None, keepdims: bool, **_: Any) -> Array:
    return function(data, axis=reduced_axes(axes, data.ndim), keepdims=keepdims)


kernel("ReduceSum", REDUCES)(partial(_reduced, partial(jnp.sum, promote_integers=False)))
kernel("ReduceProd", REDUCES)(partial(_reduced, partial(jnp.prod, promote_integers=False)))
kernel("ReduceMax", f"{REDUCES} and data.size > 0")(partial(_reduced, jnp.max))
kernel("ReduceMin", f"{REDUCES} and data.size > 0")(partial(_reduced, jnp.min))
kernel("ReduceMean", REDUCES, FLOATS)(partial(_reduced, jnp.mean))
kernel("ReduceLogSumExp", REDUCES)(partial(_reduced, nn.logsumexp))
kernel("ReduceL2", REDUCES, FLOATS)(partial(_reduced, jnp.linalg.vector_norm))


def _position(function: Any, data: Array, *, select_last_index: bool, **options: Any) -> Array:
    return function(data, **options)


def _running(function: Any, x: Array, *, axis: int, reverse: bool = False, **_: Any) -> Array:
    return function(x, axis % x.ndim, reverse)


kernel("ArgMax", "not select_last_index")(partial(_position, jnp.argmax))
kernel("ArgMin", "not select_last_index")(partial(_position, jnp.argmin))
kernel("CumSum", "not exclusive")(partial(_running, lax.cumsum))
kernel("CumProd", "not exclusive")(partial(_running, lax.cumprod))
kernel("LogCumSumExp")(partial(_running, lax.cumlogsumexp))
kernel("Softmax")(nn.softmax)
kernel("LogSoftmax")(nn.log_softmax)


@kernel("TopK", "largest")
def top(x: Array, *, K: Ints, axis: int, **_: Any) -> tuple[Array, Array]:
    values, indices = lax.top_k(x, K[0], axis=axis)
    return values, indices.astype(jnp.int64)
