"""Write requests: which ones a call allows, and carrying them out for a kernel that does not."""

from collections.abc import Sequence

import numpy as np

from opconform.backend.plugin import REQUESTS
from opconform.errors import OperatorError, suggestion
from opconform.spec.expression import TensorInfo
from opconform.spec.plan import Plan, info_of
from opconform.tensors.containers import Tensor, array_names, arrays_of, is_sparse, values_of
from opconform.tensors.dtypes import cast, compute_dtype
from opconform.tensors.text import block_text, shape_text


def check_destination(name: str, info: TensorInfo, out: Tensor | None, request: str) -> None:
    """Refuse an `out` that cannot hold this output, or a request that lacks its `out`."""
    if request not in REQUESTS:
        raise OperatorError(f"unknown write request {request!r}.{suggestion(request, REQUESTS)}")
    if out is None:
        if request in ("add", "inplace"):
            raise OperatorError(f"the request '{request}' needs `out`")
    elif info_of(out) != info:
        found, wanted = (
            f"{i.stype} {i.dtype} {shape_text(i.shape)}{block_text(i.block)}" for i in (info_of(out), info)
        )
        raise OperatorError(f"`out` is {found}, but {name} is {wanted}")
    elif not is_sparse(out) and not out.flags.writeable and request != "null":
        raise OperatorError("`out` is read-only")


def settle_request(
    plan: Plan, output: int, inputs: Sequence[Tensor], out: Tensor | None, request: str
) -> str:
    """The request as a kernel gets it: a write over an input is `inplace`. Raises if the rule refuses it."""
    over = [at for at, tensor in enumerate(inputs) if tensor is out]
    if request == "write" and over:
        request = "inplace"
    if request == "inplace" and not over:
        raise OperatorError("the request 'inplace' needs `out` to be one of the inputs")
    if request == "inplace" and not set(over) & set(plan.inplace_targets(output)):
        raise OperatorError(f"{plan.signature} cannot write over its input {plan.operator.inputs[over[0]]}")
    if request not in plan.requests(output):
        raise OperatorError(
            f"{plan.signature} refuses '{request}'; it takes {', '.join(plan.requests(output))}"
        )
    return request


def overlaps(out: Tensor, others: Sequence[Tensor]) -> bool:
    return any(np.may_share_memory(values_of(out), values_of(other)) for other in others)


def deliver(result: Tensor, out: Tensor | None, request: str) -> Tensor:
    """Carry out a request, given the plain result."""
    if request == "null" or result is out:
        return out
    if out is None:
        return result
    if is_sparse(out):
        for name, array in zip(array_names(out), arrays_of(result), strict=True):
            setattr(out, name, array)
    elif request == "add":
        with np.errstate(all="ignore"):
            out[...] = cast(out, compute_dtype(out.dtype)) + result
    else:
        out[...] = result
    return out
