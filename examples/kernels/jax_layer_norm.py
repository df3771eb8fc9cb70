"""A layer norm in JAX, right and wrong, and as a Pallas kernel.

python examples/kernels/jax_layer_norm.py
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas

from opconform import assert_conforms

EPSILON = 1e-5


@jax.jit
def right(x, weight):
    centred = x - x.mean(axis=-1, keepdims=True)
    return centred * jax.lax.rsqrt(jnp.mean(centred**2, axis=-1, keepdims=True) + EPSILON) * weight


@jax.jit
def wrong(x, weight):
    """Epsilon is outside the root. That shows only where a row hardly varies."""
    return (x - x.mean(axis=-1, keepdims=True)) / (x.std(axis=-1, keepdims=True) + EPSILON) * weight


@jax.jit
def in_pallas(x, weight):
    def normalize_row(x_ref, weight_ref, out_ref):
        out_ref[...] = right(x_ref[...], weight_ref[...])

    row = pallas.BlockSpec((1, x.shape[1]), lambda at: (at, 0))
    return pallas.pallas_call(
        normalize_row,
        out_shape=jax.ShapeDtypeStruct(x.shape, x.dtype),
        grid=(len(x),),
        in_specs=[row, pallas.BlockSpec(weight.shape, lambda at: (0,))],
        out_specs=row,
        interpret=True,
    )(x, weight)


def layer_norm(x, weight):
    centred = x - x.mean(axis=-1, keepdims=True)
    return centred / np.sqrt(np.mean(centred**2, axis=-1, keepdims=True) + EPSILON) * weight


def check(kernel, **options):
    """JAX compiles anew for each shape, so one shape is much quicker to check than "n w"."""
    return assert_conforms(kernel, layer_norm, inputs={"x": "16 200", "weight": "200"}, **options)


if __name__ == "__main__":
    print(check(right))
    print(check(in_pallas))
    try:
        check(wrong)
    except AssertionError as failure:
        print(failure)
