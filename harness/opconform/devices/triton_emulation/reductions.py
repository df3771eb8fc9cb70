"""`tl.reduce` and `tl.associative_scan` as trees of whole blocks, each step in the operands' own type.

The interpreter combines single elements, which is slow, and unlike a GPU it adds float16 in float32.
"""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime import interpreter

from opconform.devices.triton_emulation.rewriting import BranchOnBlock, interpreted
from opconform.tensors.containers import Array


def reduce(input: Any, axis: Any, combine_fn: Any, keep_dims: bool = False, **_: Any) -> Any:
    operands = tuple(input) if isinstance(input, tuple | tl.tuple) else (input,)
    axis, arrays = tl.core._unwrap_if_constexpr(axis), [operand.handle.data for operand in operands]
    kept = [1 if axis is None or at == axis % arrays[0].ndim else n for at, n in enumerate(arrays[0].shape)]
    arrays = [array.reshape(-1) if axis is None else np.moveaxis(array, axis, 0) for array in arrays]
    try:
        while len(arrays[0]) > 1:
            arrays = _combined(combine_fn, operands, [x[0::2] for x in arrays], [x[1::2] for x in arrays])
    except BranchOnBlock:
        results = interpreter.ReduceOps(axis, _for_scalars(combine_fn), keep_dims).apply(operands)
    else:
        shape = kept if keep_dims else arrays[0].shape[1:]
        results = tuple(_tensor(x.reshape(shape), one.dtype) for x, one in zip(arrays, operands, strict=True))
    return results if isinstance(input, tuple | tl.tuple) else results[0]


def scan(input: Any, axis: Any, combine_fn: Any, reverse: bool = False, **_: Any) -> Any:
    operands = tuple(input) if isinstance(input, tuple | tl.tuple) else (input,)
    axis, order = tl.core._unwrap_if_constexpr(axis), slice(None, None, -1 if reverse else 1)
    arrays = [np.moveaxis(operand.handle.data, axis, 0)[order].copy() for operand in operands]
    places = np.arange(len(arrays[0]))
    try:
        for level in range(len(places).bit_length() - 1):
            # The second half of each run takes in the total of the first half.
            later = places[places >> level & 1 == 1]
            total = (later >> level << level) - 1
            parts = _combined(combine_fn, operands, [x[total] for x in arrays], [x[later] for x in arrays])
            for array, part in zip(arrays, parts, strict=True):
                array[later] = part
    except BranchOnBlock:
        results = interpreter.ScanOps(axis % arrays[0].ndim, _for_scalars(combine_fn), reverse).apply(
            operands
        )
    else:
        pairs = zip(arrays, operands, strict=True)
        results = tuple(_tensor(np.moveaxis(x[order], 0, axis), one.dtype) for x, one in pairs)
    return results if isinstance(input, tuple | tl.tuple) else results[0]


def _combined(
    combine: Any, operands: Sequence[Any], firsts: list[Array], seconds: list[Array]
) -> list[Array]:
    for known, function in (
        (tl.standard._sum_combine, np.add),
        (tl.standard._elementwise_max, np.fmax),
        (tl.standard._elementwise_min, np.fmin),
    ):
        if combine is known:
            return [function(firsts[0], seconds[0])]
    dtypes = [operand.dtype for operand in operands] * 2
    results = interpreted(combine)(*map(_tensor, firsts + seconds, dtypes))
    results = results if isinstance(results, tuple | tl.tuple) else (results,)
    return [np.broadcast_to(result.handle.data, firsts[0].shape) for result in results]


def _for_scalars(combine: Any) -> Any:
    return SimpleNamespace(fn=interpreted(combine))


def _tensor(array: Array, dtype: Any) -> Any:
    kind = tl.block_type(dtype, list(array.shape)) if array.ndim else dtype
    return tl.tensor(interpreter.TensorHandle(np.ascontiguousarray(array), dtype), kind)
