"""Operators that work element by element."""

import importlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opconform.aten.graph import Value
from opconform.aten.numbers import doubt, is_real
from opconform.aten.rules import define, rule
from opconform.aten.step import Step
from opconform.definitions import activations
from opconform.definitions.estimates import plain
from opconform.judge.bounds.estimate import Estimate
from opconform.tensors.containers import Array
from opconform.tracing import StandIn
from opconform.tracing.stand_in import either, freed


def _special(name: str) -> Any:
    """SciPy takes long to import, and most references do not need it."""
    return getattr(importlib.import_module("scipy.special"), name)


def _times(x: Any, factor: Any) -> Any:
    return x if factor == 1 else x * factor


def _number(x: Any, step: Step) -> Any:
    """A Python number stays as precise as it is, but an integer must fit its tensor's type."""
    return x if is_real(step.dtype) else step.scalar(x)


_SAME_IN_NUMPY = "exp exp2 expm1 log log2 log10 log1p sqrt sin cos tan sinh cosh tanh reciprocal hypot"
define("computes", **{name: getattr(np, name) for name in _SAME_IN_NUMPY.split()})
define(
    "computes",
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
)
define(
    "computes",
    erf=lambda x: _special("erf")(x),
    erfc=lambda x: _special("erfc")(x),
    rsqrt=lambda x: 1 / np.sqrt(x),
    sigmoid=activations.sigmoid,
    gelu=activations.gelu,
    sub=lambda a, b, *, step, alpha=1: step.scalar(a) - _times(step.scalar(b), alpha),
    mul=lambda a, b, *, step: a * _number(b, step),
    leaky_relu=activations.leaky_relu,
)
define(
    "selects",
    abs=np.absolute,
    neg=np.negative,
    maximum=np.maximum,
    minimum=np.minimum,
    fmax=np.fmax,
    fmin=np.fmin,
    relu=lambda x: np.maximum(x, 0),
    ceil=lambda x, *, step: np.ceil(x) if is_real(step.dtype) else x,
    floor=lambda x, *, step: np.floor(x) if is_real(step.dtype) else x,
    trunc=lambda x, *, step: np.trunc(x) if is_real(step.dtype) else x,
    round=lambda x, *, step: np.rint(x) if is_real(step.dtype) else x,
    clamp_max=lambda x, high, *, step: np.minimum(x, step.scalar(high)),
)
rule("computes", "round.decimals")(lambda x, *, decimals: np.round(x, decimals))
rule("computes", "sub.Scalar")(lambda a, b, alpha, *, step: a - _times(step.scalar(b), alpha))
rule("computes", "add.Scalar")(lambda a, b, alpha, *, step: a + _times(step.scalar(b), alpha))


@rule("computes", "add")
def _add(a: Array, b: Array, *, alpha: float = 1, step: Step) -> Array:
    a, b = step.scalar(a), _times(step.scalar(b), alpha)
    if isinstance(a, Estimate) and step.node in step.graph.behind_softmax:
        # Beside a score as large as itself, a mask is a number after all.
        limit = float(np.finfo(np.float16 if step.dtype == "float16" else np.float32).max) / 4
        a, b = (x if (plain(other) > limit).any() else step.masked(x) for x, other in ((a, b), (b, a)))
    return a + b


@rule("selects", "clamp", "hardtanh", "clamp_min")
def _clamp(x: Array, low: Any, high: Any = None, *, step: Step) -> Array:
    x = x if low is None else np.maximum(x, step.scalar(low))
    return x if high is None else np.minimum(x, step.scalar(high))


@rule("selects", "sign", "sgn")
def _sign(x: Array, *, step: Step) -> Array:
    is_nan = np.isnan(plain(x))
    sign = freed(np.where(is_nan, 0, np.sign(x)), is_nan) if is_nan.any() else np.sign(x)
    if step.node.source.gradient and (is_kink := plain(x) == 0).any():
        return either(sign, np.where(is_kink, 1, sign))
    return sign


@rule("computes", "elu")
def _elu(x: Array, alpha: float, scale: float, input_scale: float) -> Array:
    return np.where(x > 0, _times(x, scale), _times(np.expm1(_times(x, input_scale)), alpha * scale))


@rule("computes", "pow")
def _pow(base: Any, exponent: Any, *, step: Step) -> Array:
    if not is_real(step.dtype):
        return np.power(base, np.abs(exponent)) * ((exponent >= 0) | (np.abs(base) == 1))
    if isinstance(exponent, int | float) and exponent in _POWERS:
        # In a 16-bit type, torch rounds between the steps of these.
        return _POWERS[exponent](base, step.rounded)
    return np.power(base, step.scalar(exponent))


_POWERS: dict[float, Callable[[Array, Callable[[Array], Array]], Array]] = {
    1: lambda x, rounded: x,
    2: lambda x, rounded: x * x,
    3: lambda x, rounded: rounded(x * x) * x,
    -2: lambda x, rounded: 1 / rounded(x * x),
    0.5: lambda x, rounded: np.sqrt(x),
    -0.5: lambda x, rounded: 1 / rounded(np.sqrt(x)),
}


@rule("computes", "div")
def _div(a: Array, b: Any, *, rounding_mode: str | None = None, step: Step) -> Array:
    if rounding_mode is None:
        return a / b
    if is_real(step.dtype) or isinstance(a, StandIn) or isinstance(b, StandIn):
        whole = (np.floor if rounding_mode == "floor" else np.trunc)(step.rounded(a / step.scalar(b)))
        return freed(whole, np.isinf(plain(b)))  # Python's floor division by ∞ gives −1, and a quotient −0.
    return (a if rounding_mode == "floor" else a - np.fmod(a, step.scalar(b))) // step.scalar(b)


def _rest(rounding_mode: str) -> Callable[..., Array]:
    def rest(a: Any, b: Any, *, step: Step) -> Array:
        a, b = step.scalar(a), step.scalar(b)
        return a - _div(a, b, rounding_mode=rounding_mode, step=step) * b

    return rest


define("computes", fmod=_rest("trunc"), remainder=_rest("floor"))
define("computes", floor_divide=lambda a, b, *, step: _div(a, b, rounding_mode="floor", step=step))


@rule("computes", "atan2")
def _atan2(y: Array, x: Array) -> Array:
    half_turn = np.where(np.signbit(plain(y)), -math.pi, math.pi)
    angle = np.arctan(y / x) + np.where(np.signbit(plain(x)), half_turn, 0)
    # Where rounding leaves the side of the cut open, so is the angle.
    at_origin = (plain(x) == 0) & (plain(y) == 0)
    is_open = (doubt(y < 0) & (plain(x) <= 0)) | (at_origin & doubt(x < 0))
    return freed(np.where(at_origin, half_turn * np.signbit(plain(x)), angle), is_open)


@rule("moves", "where")
def _where(condition: Array, a: Array, b: Array, *, step: Step) -> Array:
    dtypes = [value.result.dtype for value in step.node.operands[1:]]
    return np.where(condition, *map(step.numbers.converted, (a, b), dtypes, [step.dtype] * 2))


def _comparison(compare: np.ufunc) -> Callable[..., Array]:
    def compared(a: Any, b: Any, *, step: Step) -> Array:
        dtypes = [given.result.dtype if isinstance(given, Value) else None for given in step.node.args]
        reals = [one.result for one in step.node.operands if is_real(one.result.dtype)]
        if reals:
            # A tensor with axes decides the type, and of two such the wider.
            common = max(reals, key=lambda one: (bool(one.shape), np.dtype(one.dtype).itemsize)).dtype
            a, b = (
                step.numbers.converted(x, own, common) if own else step.numbers.scalar(x, common)
                for x, own in zip((a, b), dtypes, strict=True)
            )
        result = compare(a, b)
        return _open_at_kinks(result, compare, a, b, step) if reals and step.node.source.gradient else result

    return compared


def _open_at_kinks(result: Array, compare: np.ufunc, a: Array, b: Array, step: Step) -> Array:
    """At a kink, the slope of either side is right, and so is any way to share a gradient among ties."""
    if not isinstance(a, Estimate):
        return result
    is_open, gradient = np.asarray(plain(a) == plain(b)), step.node.source.gradient
    if compare in (np.equal, np.not_equal) and not gradient.startswith(("Maximum", "Minimum")):
        if not gradient.startswith(("Amax", "Amin", "Max", "Min")):
            return result
        extreme = min(np.shape(a), np.shape(b), key=math.prod)
        extreme = (1,) * (is_open.ndim - len(extreme)) + extreme
        is_open = is_open & (
            is_open.sum(tuple(at for at, n in enumerate(extreme) if n == 1), keepdims=True) > 1
        )
    is_open = is_open | np.isnan(plain(a)) | np.isnan(plain(b))
    if not is_open.any():
        return result
    truth = plain(result) != 0
    return either(step.numbers.real(result), truth ^ is_open)


_COMPARISONS = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}
define("moves", **{name: _comparison(compare) for name, compare in _COMPARISONS.items()})


@rule("moves", "relu_backward")
def _relu_backward(gradient: Array, x: Array, *, step: Step) -> Array:
    """torch derives it from the result, in which a kink looks like any negative number."""
    return np.where(_open_at_kinks(x <= 0, np.less_equal, x, 0, step), 0, gradient)


def _truth(x: Any, step: Step, at: int) -> Any:
    return step.numbers.converted(x, step.node.operands[at].result.dtype, "bool")


def _bitwise(ufunc: np.ufunc, logical: Callable[..., Array] | None = None) -> Callable[..., Array]:
    def bitwise(*operands: Any, step: Step) -> Array:
        if logical and step.dtype == "bool":
            return logical(*operands)
        result = ufunc(*(plain(step.scalar(x)).astype(step.dtype) for x in operands))
        is_open = doubt(operands[0]) | doubt(operands[-1])
        return freed(step.numbers.real(result), is_open) if is_open.any() else result

    return bitwise


def _exclusive(a: Array, b: Array) -> Array:
    return np.logical_and(np.logical_or(a, b), np.logical_not(np.logical_and(a, b)))


define(
    "moves",
    isnan=np.isnan,
    isinf=np.isinf,
    logical_not=lambda x, *, step: np.logical_not(_truth(x, step, 0)),
    logical_and=lambda a, b, *, step: np.logical_and(_truth(a, step, 0), _truth(b, step, 1)),
    logical_or=lambda a, b, *, step: np.logical_or(_truth(a, step, 0), _truth(b, step, 1)),
    logical_xor=lambda a, b, *, step: _exclusive(_truth(a, step, 0), _truth(b, step, 1)),
    bitwise_not=_bitwise(np.invert, np.logical_not),
    bitwise_and=_bitwise(np.bitwise_and, np.logical_and),
    bitwise_or=_bitwise(np.bitwise_or, np.logical_or),
    bitwise_xor=_bitwise(np.bitwise_xor, _exclusive),
)
rule("moves", "bitwise_left_shift", "__lshift__")(_bitwise(np.left_shift))
rule("moves", "bitwise_right_shift", "__rshift__")(_bitwise(np.right_shift))
define("moves", threshold_backward=lambda gradient, x, threshold: np.where(x <= threshold, 0, gradient))


@rule("moves", "hardshrink_backward", "softshrink_backward")
def _shrink_backward(gradient: Array, x: Array, limit: float, *, step: Step) -> Array:
    size, limit = abs(x), step.scalar(limit)
    return np.where(_open_at_kinks(size <= limit, np.less_equal, size, limit, step), 0, gradient)
