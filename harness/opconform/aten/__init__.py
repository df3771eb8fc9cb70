"""Graphs of torch's ATen operators, and their interpreter in NumPy. Nothing here imports torch."""

from opconform.aten import gathers, layers, memory, pointwise, reductions, resizing, windows
from opconform.aten.graph import Graph, Node, Value
from opconform.aten.interpreter import Run
from opconform.aten.rules import rule_for

__all__ = [
    "Graph",
    "Node",
    "Run",
    "Value",
    "gathers",
    "layers",
    "memory",
    "pointwise",
    "reductions",
    "resizing",
    "rule_for",
    "windows",
]
