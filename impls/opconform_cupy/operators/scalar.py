"""A tensor with a scalar attribute."""

from opconform_cupy.operators.elementwise import on_stored_values
from opconform_cupy.primitives.formula import Formula

on_stored_values("mul_scalar", Formula("MulScalar"), "scalar", is_linear=True)
on_stored_values("div_scalar", Formula("DivScalar"), "scalar", is_linear=True)
