"""Kernels of today's models, for `assert_conforms`. They too were written without sight of the checker."""

from zoo.models import (
    attention,
    attention_blocks,
    convolutions,
    losses,
    mlps,
    norms,
    products,
    rotary,
    routing,
    scans,
)
from zoo.models.registry import RIGHT, WRONG

__all__ = [
    "RIGHT",
    "WRONG",
    "attention",
    "attention_blocks",
    "convolutions",
    "losses",
    "mlps",
    "norms",
    "products",
    "rotary",
    "routing",
    "scans",
]
