"""Tensors as JSON values."""

import math
from typing import Any

import numpy as np

from opconform.errors import suggestion
from opconform.tensors.containers import (
    CONTAINERS,
    STORAGE_TYPES,
    Array,
    Tensor,
    index_dtype_of,
    is_sparse,
    storage_name,
    storage_of,
    values_of,
)
from opconform.tensors.dtypes import DTYPES, cast, counts_to, dtype_name, fits, is_float, library_of


def encode_number(value: Any) -> Any:
    """JSON has no NaN or infinity, so they are written as strings."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def shortest(values: Array) -> list[Any]:
    """Python numbers, flat, each with the fewest digits that identify it in its own type."""
    if not is_float(values.dtype):
        return list(values.ravel().tolist())
    if library_of(dtype_name(values.dtype)) != "numpy":  # Only NumPy's own types have a shortest form.
        digits = math.ceil(math.log10(counts_to(values.dtype))) + 1
        return [float(f"{value:.{digits}g}") for value in values.ravel().tolist()]
    return [float(text) for text in values.ravel().astype(str)]


def encode_tensor(tensor: Tensor) -> dict[str, Any]:
    record = {
        "stype": storage_of(tensor) if is_sparse(tensor) else "default",
        "dtype": dtype_name(tensor.dtype),
        "shape": [int(length) for length in tensor.shape],
        "data": [encode_number(value) for value in shortest(values_of(tensor))],
    }
    if not is_sparse(tensor):
        return record
    for name in tensor.index_names:
        record |= {name: getattr(tensor, name).tolist(), "index_dtype": dtype_name(index_dtype_of(tensor))}
    return record | ({"block": list(tensor.block)} if tensor.block else {})


def decode_tensor(record: dict[str, Any]) -> Tensor:
    """Raises KeyError, TypeError, ValueError or OverflowError for a malformed record."""
    storage, dtype, shape = storage_name(record["stype"]), record["dtype"], tuple(record["shape"])
    if storage not in STORAGE_TYPES:
        raise ValueError(f"unknown stype '{storage}'.{suggestion(storage, STORAGE_TYPES)}")
    if dtype not in DTYPES:
        raise ValueError(f"unknown dtype '{dtype}'.{suggestion(dtype, DTYPES)}")
    if not all(isinstance(length, int) and length >= 0 for length in shape):
        raise ValueError(f"{list(shape)} is not a shape")
    values = _decode_values(record["data"], dtype)
    if storage == "dense":
        return values.reshape(shape)
    container: Any = CONTAINERS[storage]
    block = tuple(record["block"]) if container.has_blocks else ()
    if problem := container.shape_defect(shape, block):
        raise ValueError(problem)
    indices = [
        _decode_values(record[name], record.get("index_dtype", "int64")) for name in container.index_names
    ]
    entry = container.entry_shape(shape, block)
    return container(values.reshape(len(indices[0]), *entry) if entry else values, *indices, shape)


def _decode_values(numbers: list[Any], dtype: str) -> Array:
    if is_float(dtype):
        if None in numbers:
            raise ValueError('a value is null; NaN is written as "nan"')
        return cast(np.array([float(number) for number in numbers]), dtype)
    for number in numbers:
        if not isinstance(number, int) and not fits(float(number), dtype):
            raise ValueError(f"{number!r} is not an {dtype}")
    return np.array(numbers, dtype)
