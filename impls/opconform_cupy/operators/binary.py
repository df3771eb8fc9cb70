"""Elementwise operators of two tensors."""

from opconform_cupy.operators.elementwise import on_pairs
from opconform_cupy.primitives.formula import COPY, Formula

on_pairs("elemwise_add", Formula("Add", mixed=True, merged=True), COPY, COPY)
