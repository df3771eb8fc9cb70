"""`.safetensors` files."""

import math
from pathlib import Path

import numpy as np

from opconform.errors import InputError
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import dtype_named
from opconform.workloads.cost import require_memory
from opconform.workloads.members import chosen_member

_DTYPES = {
    "BOOL": "bool",
    "BF16": "bfloat16",
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


def read_safetensors(path: Path, member: str | None) -> Array:
    """Only the chosen tensor is read, so the file may be larger than the memory."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, framework="numpy") as file:
            name = chosen_member(file.keys(), member)
            stated = file.get_slice(name)
            if stated.get_dtype() not in _DTYPES:
                raise InputError(f"{name} has the type {stated.get_dtype()}, which cannot be used")
            dtype = dtype_named(_DTYPES[stated.get_dtype()])
            require_memory(name, 2 * math.prod(stated.get_shape()) * dtype.itemsize)
            return np.asarray(file.get_tensor(name))
    except SafetensorError as error:
        raise InputError(f"truncated or damaged: {error}") from None
