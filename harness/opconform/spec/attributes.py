"""Attribute values: checked against the spec, and put in the form that kernels get."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from opconform.errors import OperatorError, suggestion
from opconform.spec.expression import TensorInfo
from opconform.spec.schema import Attribute, Spec
from opconform.tensors.containers import STORAGE_TYPES, block_for, storage_name
from opconform.tensors.dtypes import DTYPES, cast, fits, is_float


def complete(
    spec: Spec, given: Mapping[str, Any], inputs: Mapping[str, TensorInfo], dtype: str
) -> dict[str, Any]:
    """The attributes that a kernel gets, with defaults filled in."""
    for name in given:
        if name not in spec.attributes:
            raise OperatorError(f"there is no attribute '{name}'.{suggestion(name, spec.attributes)}")
    attributes: dict[str, Any] = {}
    for name, attribute in sorted(spec.attributes.items(), key=lambda item: item[1].type == "block"):
        if attribute.type == "block" and not takes_block(spec, attributes, inputs.values()):
            if given.get(name) is not None:
                raise OperatorError(f"{name} is only for a call that divides a tensor into blocks")
            continue
        if attribute.type == "block" and given.get(name) is None:
            given = {**given, name: attribute.default}
        if attribute.required and name not in given:
            raise OperatorError(f"the attribute '{name}' is required")
        value = attributes[name] = setting(spec, name, given.get(name, attribute.default), dtype)
        if attribute.type == "count" or (attribute.type == "dtype" and name == "dtype"):
            own = attributes[name] = len(inputs) if attribute.type == "count" else dtype
            if value not in (None, own):
                raise OperatorError(f"{name} is {value}, but the inputs make it {own}")
        if attribute.of and value is not None:
            _check_axes(name, value, attribute.of, inputs[attribute.of].ndim)
    return attributes


def takes_block(spec: Spec, attrs: Mapping[str, Any], inputs: Iterable[TensorInfo]) -> bool:
    """Whether a call has the spec's attribute of type `block`.

    If an attribute chooses the result's storage type, it must choose one with blocks, and no input may
    have any. So a kernel for the other storage types never gets the keyword.
    """
    chosen = [attrs.get(name) for name, kind in spec.attributes.items() if kind.type == "storage"]
    return not chosen or (any(map(block_for, filter(None, chosen))) and not any(one.block for one in inputs))


def setting(spec: Spec, name: str, value: Any, dtype: str) -> Any:
    """One attribute as a kernel gets it, after the conventions of its spec."""
    attribute = spec.attributes[name]
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if attribute.type == "dtype" and isinstance(value, Integral):
        value = spec.dtype_codes.get(int(value), value)
    if attribute.input is not None and attribute.type == "int" and isinstance(value, list | float):
        value = _lone_whole_number(name, value)
    value = normalize(name, attribute, value, dtype)
    if attribute.type in ("float", "floats") and value is not None and spec.float_attributes != "float64":
        rounded = cast(value, spec.float_attributes).tolist()
        return tuple(rounded) if isinstance(rounded, list) else rounded
    return value


def _lone_whole_number(name: str, value: list[Any] | float) -> int:
    """An input that stands for an integer may be a tensor of one element, and of any type."""
    number = value[0] if isinstance(value, list) and len(value) == 1 else value
    return int(number) if isinstance(number, float) and number.is_integer() else _integer(name, number)


def normalize(name: str, attribute: Attribute, value: Any, dtype: str) -> Any:
    if value is None and not attribute.required and attribute.default is None:
        return None
    match attribute.type:
        case "float" | "scalar":
            number = _number(name, value)
            exact = attribute.type == "scalar" and not is_float(dtype) and fits(number, dtype)
            return int(number) if exact else float(number)
        case "bool":
            if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
                raise OperatorError(f"{name} must be true or false, not {value!r}")
            return bool(value)
        case "choice":
            return _choice(name, value, attribute.choices)
        case "storage":
            return _choice(name, storage_name(value) if isinstance(value, str) else value, STORAGE_TYPES)
        case "dtype":
            name_of_type = value if isinstance(value, str) else getattr(value, "__name__", str(value))
            return _choice(name, name_of_type, attribute.choices or tuple(DTYPES))
        case "block":
            if not isinstance(value, tuple | list) or len(value) != 2:
                raise OperatorError(f"{name} is the height and the width of a block, not {value!r}")
            return tuple(_integer(name, length) for length in value)
        case "ints":
            entries = value if isinstance(value, tuple | list) else [value]
            has_gaps = attribute.among is None
            return tuple(None if one is None and has_gaps else _integer(name, one) for one in entries)
        case "floats":
            entries = value if isinstance(value, tuple | list) else [value]
            return tuple(float(_number(name, entry)) for entry in entries)
        case "text":
            if not isinstance(value, str):
                raise OperatorError(f"{name} must be text, not {value!r}")
            return value
        case "outputs":
            entries = value if isinstance(value, tuple | list) else [value]
            wanted = {_choice(name, entry, attribute.choices) for entry in entries}
            return tuple(output for output in attribute.choices if output in wanted)
        case "int" if attribute.draw and value not in attribute.draw:
            raise OperatorError(f"{name} must be one of {', '.join(map(str, attribute.draw))}, not {value!r}")
        case "axes" if isinstance(value, tuple | list):
            return tuple(_integer(name, axis) for axis in value)
        case _:
            return _integer(name, value)


def _number(name: str, value: Any) -> float:
    if isinstance(value, Integral) and abs(int(value)) < 2**1000:
        return int(value)
    try:
        if isinstance(value, Real | str | np.generic):  # Files spell NaN and the infinities as strings.
            return float(value)
    except (ValueError, OverflowError):
        pass
    raise OperatorError(f"{name} must be a number, not {value!r}")


def _integer(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise OperatorError(f"{name} must be an integer, not {value!r}")
    return int(value)


def _choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise OperatorError(f"{name} cannot be {value!r}.{suggestion(value, choices)}")
    return value


def _check_axes(name: str, value: int | tuple[int, ...], tensor: str, ndim: int) -> None:
    axes = value if isinstance(value, tuple) else (value,)
    for axis in axes:
        if not -ndim <= axis < ndim:
            raise OperatorError(f"{name} {axis} is out of range: {tensor} has {ndim} axes")
    if len({axis % ndim for axis in axes}) < len(axes):
        raise OperatorError(f"{name} {value} names an axis twice")
