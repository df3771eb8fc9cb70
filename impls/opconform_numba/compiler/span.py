"""What an array is inside a loop: a flat span, with `len`, `span[i]` and `span[i] = value` and nothing else.

Reading gives the compute type (float32 for 16-bit floats, int64 for integers); writing rounds or wraps.
Unlike numba's arrays, a span has no negative indices to keep loops from vectorizing, no reference count for
threads to contend on, and no read-only variant to compile a second time.
"""

import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from opconform_numba.compiler import brain, half

_ENCODED = {"float16": half, "bfloat16": brain}
"""The 16-bit floats, which numba lacks, each with its `widen` and `narrow`."""


class SpanType(types.Type):  # type: ignore[misc]
    def __init__(self, element: str) -> None:
        self.element = element
        super().__init__(f"span_{element}")

    @property
    def stored(self) -> Any:
        return types.uint16 if self.element in _ENCODED else getattr(types, self.element)

    @property
    def computed(self) -> Any:
        return types.float32 if self.element in _ENCODED else widened(self.stored)


class _SpanModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, span: SpanType) -> None:
        super().__init__(manager, span, [("data", types.CPointer(span.stored)), ("size", types.intp)])


def widened(number: Any) -> Any:
    return types.int64 if isinstance(number, types.Integer) else number


def address(builder: Any, span: Any, index: Any) -> Any:
    return builder.gep(builder.extract_value(span, 0), [index])


def decode(context: Any, builder: Any, kind: SpanType, stored: Any) -> Any:
    if kind.element in _ENCODED:
        return _ENCODED[kind.element].widen(context, builder, stored)
    return context.cast(builder, stored, kind.stored, kind.computed)


def encode(context: Any, builder: Any, kind: SpanType, value: Any) -> Any:
    if kind.element in _ENCODED:
        return _ENCODED[kind.element].narrow(context, builder, value)
    return context.cast(builder, value, kind.computed, kind.stored)


def load(context: Any, builder: Any, kind: SpanType, span: Any, index: Any) -> Any:
    return decode(context, builder, kind, builder.load(address(builder, span, index), align=1))


def _get(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, index_type = signature.args
    return load(context, builder, kind, args[0], context.cast(builder, args[1], index_type, types.intp))


def _set(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, index_type, value_type = signature.args
    index = context.cast(builder, args[1], index_type, types.intp)
    stored = encode(context, builder, kind, context.cast(builder, args[2], value_type, kind.computed))
    builder.store(stored, address(builder, args[0], index), align=1)
    return context.get_dummy_value()


def _length(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.extract_value(args[0], 1)


def _define(function: Any, typer: Callable[..., Any], lowering: Callable[..., Any], *rest: Any) -> None:
    type_callable(function)(lambda context: typer)
    lower_builtin(function, SpanType, *rest)(lowering)


register_model(SpanType)(_SpanModel)
_define(len, lambda span: types.intp if isinstance(span, SpanType) else None, _length)
_define(
    operator.getitem,
    lambda span, index: span.computed if isinstance(span, SpanType) else None,
    _get,
    types.Integer,
)
_define(
    operator.setitem,
    lambda span, index, value: types.none if isinstance(span, SpanType) else None,
    _set,
    types.Integer,
    types.Any,
)
