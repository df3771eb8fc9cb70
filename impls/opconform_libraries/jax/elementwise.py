"""Elementwise operators and activations."""

from typing import Any

import jax.numpy as jnp
from jax import lax, nn

from opconform_libraries.jax import FLOATS, kernel
from opconform_libraries.onnx import Array

_NAMESAKES = """
    Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Exp Expm1 Floor IsNaN Log Log1p Reciprocal Round Sign
    Sin Sinh Sqrt Tan Tanh Add Equal Greater Less Where Clip
"""
_RENAMED = {
    "Neg": jnp.negative,
    "Erf": lax.erf,
    "Sub": jnp.subtract,
    "Mul": jnp.multiply,
    "And": jnp.logical_and,
    "Or": jnp.logical_or,
    "Xor": jnp.logical_xor,
    "Not": jnp.logical_not,
    "BitwiseAnd": jnp.bitwise_and,
    "BitwiseOr": jnp.bitwise_or,
    "BitwiseXor": jnp.bitwise_xor,
    "BitwiseNot": jnp.bitwise_not,
    "GreaterOrEqual": jnp.greater_equal,
    "LessOrEqual": jnp.less_equal,
    "Relu": nn.relu,
    "Sigmoid": nn.sigmoid,
    "HardSwish": nn.hard_swish,
    "Mish": nn.mish,
    "Softplus": nn.softplus,
    "Softsign": nn.soft_sign,
    "Elu": nn.elu,
}

for _op, _function in ({name: getattr(jnp, name.lower()) for name in _NAMESAKES.split()} | _RENAMED).items():
    kernel(_op)(_function)

kernel("Max", "arity == 2")(jnp.maximum)
kernel("Min", "arity == 2")(jnp.minimum)
kernel("Pow", "X.dtype == Y.dtype", FLOATS)(jnp.power)
kernel("Celu", "alpha > 0")(nn.celu)


@kernel("Div")
def divide(a: Array, b: Array) -> Array:
    return lax.div(*jnp.broadcast_arrays(a, b))


@kernel("Mod")
def modulo(a: Array, b: Array, *, fmod: bool) -> Array:
    return jnp.fmod(a, b) if fmod else jnp.remainder(a, b)


@kernel("Gelu")
def gelu(x: Array, *, approximate: str) -> Array:
    return nn.gelu(x, approximate == "tanh")


@kernel("LeakyRelu")
def leaky_relu(x: Array, *, alpha: float) -> Array:
    return nn.leaky_relu(x, alpha)


@kernel("Swish", "alpha == 1")
def swish(x: Array, **_: Any) -> Array:
    return nn.silu(x)
