"""Activation functions."""

import importlib
import math

import numpy as np

from opconform.tensors.containers import Array


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def leaky_relu(x: Array, slope: Array) -> Array:
    return np.where(x >= 0, x, x * slope)


def gelu(x: Array, *, approximate: str) -> Array:
    if approximate == "tanh":
        return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * (x * x * x))))
    # SciPy takes long to import, and most references do not need it.
    return 0.5 * x * (1 + importlib.import_module("scipy.special").erf(x * math.sqrt(0.5)))
