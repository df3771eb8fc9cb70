"""Functions that give probabilities. Their narrow range makes them cheaper in float32 than `exp` and `erfc`.

The coefficients are fitted when a loop is compiled.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.polynomial import Chebyshev, Polynomial

from opconform_numba.compiler.arithmetic import intrinsic_call
from opconform_numba.compiler.exponential import LN2_HIGH, LN2_LOW
from opconform_numba.compiler.half import constant, shaped_like
from opconform_numba.compiler.memory import primitive

_LIFT = 64
"""The power of two is made this much larger and the polynomial smaller, so that both are normal numbers."""

_SHIFT = 1.5 * 2**23 + 127 + _LIFT
"""Adding it rounds to a whole number, and leaves that in the low bits as an exponent field."""

_TAIL_DEGREE, _TAIL_END = 7, 6.0


def _multiply_add(builder: Any, x: Any, *others: Any) -> Any:
    a, b = (one if isinstance(one, ir.Value) else constant(x, float(one)) for one in others)
    return builder.fadd(builder.fmul(x, a, flags=["contract"]), b, flags=["contract"])


def _polynomial(builder: Any, x: Any, coefficients: Sequence[float]) -> Any:
    result = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        result = _multiply_add(builder, x, result, coefficient)
    return result


def _at_least(builder: Any, x: Any, least: float) -> Any:
    """NaN passes through."""
    return builder.select(builder.fcmp_ordered("<", x, constant(x, least)), constant(x, least), x)


def _power(builder: Any, shifted: Any, rest: Any, log_base: float) -> Any:
    """2 to the whole number in `shifted`, times the base to the `rest`, which is from √½ to √2."""
    reach = math.log(2) / 2 / log_base
    slopes = Chebyshev.interpolate(lambda r: np.expm1(r * log_base) / r, 5, [-reach, reach])
    coefficients = np.ldexp([1, *slopes.convert(kind=Polynomial).coef], -_LIFT)
    word = builder.bitcast(shifted, shaped_like(shifted, ir.IntType(32)))
    whole = builder.bitcast(builder.shl(word, constant(word, 23)), shifted.type)
    return builder.fmul(_polynomial(builder, rest, coefficients.tolist()), whole)


@primitive
def decay(typing: Any, lanes: Any) -> Any:
    """`exp` of lanes that are not positive."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if lanes.element == types.float64:
            return intrinsic_call(builder, f"exp.v{lanes.count}f64", args[0].type, args[0])
        x = _at_least(builder, args[0], -105.0)
        shifted = _multiply_add(builder, x, 1 / math.log(2), _SHIFT)
        whole = builder.fsub(shifted, constant(x, _SHIFT))
        rest = _multiply_add(builder, whole, -LN2_LOW, _multiply_add(builder, whole, -LN2_HIGH, x))
        return _power(builder, shifted, rest, 1.0)

    return lanes(lanes), emit


def _tail_coefficients() -> list[float]:
    """log₂ Φ(−t), fitted for the least absolute error in Φ. It is −1 at 0, and never stops falling."""
    t = np.linspace(0, _TAIL_END, 600)[1:]
    tail = np.array([math.erfc(one / math.sqrt(2)) / 2 for one in t])
    slopes = Polynomial.fit(t, (np.log2(tail) + 1) / t, _TAIL_DEGREE, w=t * tail)
    return [-1.0, *map(float, slopes.convert().coef.real)]


@primitive
def tail_exponent(typing: Any, lanes: Any) -> Any:
    """log₂ Φ(−|x|) of float32 lanes, or −151 if it is less."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        distance = intrinsic_call(builder, f"fabs.v{lanes.count}f32", args[0].type, args[0])
        return _at_least(builder, _polynomial(builder, distance, _tail_coefficients()), -151.0)

    return lanes(lanes), emit


@primitive
def normal_probability(typing: Any, lanes: Any, exponents: Any) -> Any:
    """Φ(x), from x and its `tail_exponent`. Its error is as small as that of (1 + erf(x / √2)) / 2."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (x, exponent), number = args, partial(constant, args[0])
        shifted = builder.fadd(exponent, number(_SHIFT))
        rest = builder.fsub(exponent, builder.fsub(shifted, number(_SHIFT)))
        tail = _power(builder, shifted, rest, math.log(2))
        is_positive = builder.fcmp_ordered(">", x, number(0.0))
        return builder.select(is_positive, builder.fsub(number(1.0), tail), tail)

    return lanes(lanes, lanes), emit
