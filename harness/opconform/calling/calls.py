"""`opconform.call` and `opconform.grad`."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from opconform.backend.invocation import Outputs
from opconform.backend.plugin import Backend
from opconform.calling.dispatch import Dispatcher, dispatcher
from opconform.calling.plans import planned
from opconform.calling.repeats import likeness, recall, remember
from opconform.calling.requests import check_destination, deliver, settle_request
from opconform.errors import InputError, OperatorError
from opconform.spec.arguments import split_arguments
from opconform.spec.catalog import catalog
from opconform.spec.evaluation import forward_outputs, with_true_shapes
from opconform.spec.expression import TensorInfo
from opconform.spec.operator import BACKWARD, Operator
from opconform.spec.plan import Plan, infer, info_of
from opconform.spec.storing import broken_guarantee
from opconform.tensors.containers import Tensor, is_sparse, values_of, with_gaps
from opconform.tensors.convert import zeros
from opconform.tensors.invariants import defect


def call(
    op: str,
    /,
    *inputs: Tensor,
    backend: str | Backend = "reference",
    out: Any = None,
    req: str | Sequence[str] = "write",
    **attrs: Any,
) -> Any:
    """Run an operator on host tensors. None skips an optional input. Several outputs come as a tuple."""
    key = likeness(op, backend, inputs, attrs) if out is None and req == "write" else None
    if repeat := recall(key):
        if repeat.has_guarantees:
            _require_guarantees(repeat.plan, inputs)
        return repeat(inputs)
    operator = _operator(op)
    if operator.is_backward:
        raise OperatorError(f"use opconform.grad('{operator.spec.name}', …) for a backward pass")
    operator, tensors, attrs = split_arguments(operator, inputs, attrs)
    are_all_tensors = len(tensors) == len(inputs)
    inputs = tuple(tensors) if key else _checked(operator, tensors)
    plan = planned(operator, inputs, attrs)
    _require_guarantees(plan, inputs)
    plan = with_true_shapes(plan, inputs)
    outs, requests = _destinations(operator, plan.outputs, out, req)
    results = _run(served := dispatcher(backend), plan, inputs, outs, requests)
    if key and are_all_tensors:
        remember(key, plan, served)
    present = tuple(result for result, info in zip(results, plan.outputs, strict=True) if info)
    return present if len(present) > 1 else present[0]


def grad(
    op: str,
    /,
    *inputs: Tensor,
    out_grad: Any = None,
    wrt: Sequence[int] | None = None,
    backend: str | Backend = "reference",
    out: Any = None,
    req: str | Sequence[str] = "write",
    **attrs: Any,
) -> tuple[Tensor | None, ...]:
    """One gradient per input, None outside `wrt`. Without `out_grad`, the output gradient is all ones."""
    operator = _operator(str(op).removesuffix(BACKWARD) + BACKWARD).with_inputs(len(inputs))
    inputs = _checked(operator.forward, inputs)
    forward = planned(operator.forward, inputs, attrs)
    if out_grad is None:
        out_grad = [np.ones(info.shape, info.dtype) for info in forward.outputs if info]
    given = _checked(operator, (*inputs, *(out_grad if isinstance(out_grad, tuple | list) else [out_grad])))
    unused = _unused_gradients(operator, forward, wrt)
    plan = infer(operator, [info_of(t) for t in given], attrs, wrt and [at for at in wrt if at not in unused])
    _require_guarantees(plan, given)
    infos = tuple(unused.get(at, info) for at, info in enumerate(plan.outputs))
    outs, requests = _destinations(operator, infos, out, req)

    served = dispatcher(backend)
    tensors = dict(zip(operator.given, given, strict=True))
    if any(name not in tensors for name in operator.inputs):
        tensors |= zip(operator.spec.outputs, _forward_outputs(served, forward, inputs), strict=True)
    results = list(_run(served, plan, [tensors[name] for name in operator.inputs], outs, requests))
    for at, info in unused.items():
        request = "null" if requests[at] == "add" else requests[at]
        results[at] = deliver(zeros(info.stype, info.shape, info.dtype, info.block), outs[at], request)
    return tuple(results)


def _forward_outputs(served: Dispatcher, forward: Plan, inputs: Sequence[Tensor]) -> Outputs:
    """A backend may have a backward kernel alone. The reference then supplies the outputs that it uses."""
    if served.claims.route(forward) is None:
        return forward_outputs(forward, inputs)
    return served.run(forward, inputs, (None,) * len(forward.outputs), ["write"] * len(forward.outputs))


def _require_guarantees(plan: Plan, given: Sequence[Tensor]) -> None:
    if problem := broken_guarantee(plan, dict(zip(plan.operator.given, given, strict=True))):
        raise OperatorError(f"{plan.signature}: {problem}")


def _operator(name: str) -> Operator:
    try:
        return catalog().operator(str(name))
    except InputError as error:
        raise OperatorError(str(error)) from None


def _checked(operator: Operator, tensors: Sequence[Tensor]) -> tuple[Tensor, ...]:
    tensors = [np.asarray(tensor) if isinstance(tensor, np.generic) else tensor for tensor in tensors]
    for at, tensor in enumerate(tensors):
        if problem := defect(tensor):
            name = operator.given[at] if at < len(operator.given) else f"input {at}"
            raise OperatorError(f"{operator.name}: {name} is malformed: {problem}")
        if np.ma.is_masked(tensor):
            raise OperatorError(f"{operator.name}: input {at} has masked elements; fill them first")
        if is_sparse(tensor):
            tensor.shape = tuple(map(int, tensor.shape))
    return tuple(tensors)


def _unused_gradients(operator: Operator, forward: Plan, wrt: Sequence[int] | None) -> dict[int, TensorInfo]:
    """The gradients in `wrt` that are zero by definition. No kernel is asked for them."""
    if wrt is not None and not isinstance(wrt, Sequence):
        raise OperatorError(f"wrt is a list of input positions, not {wrt!r}")
    storage = operator.backward.zeros
    return {
        at: info if storage[name] == "same" else TensorInfo("dense", info.dtype, info.shape)
        for at, (name, info) in enumerate(zip(operator.spec.inputs, forward.inputs, strict=True))
        if name in storage and at in (wrt or ())
    }


def _destinations(
    operator: Operator, infos: Sequence[TensorInfo | None], out: Any, req: str | Sequence[str]
) -> tuple[Outputs, list[str]]:
    """One `out` and one request per output."""
    count = len(infos)
    outs = (None,) * count if out is None else tuple(out) if isinstance(out, tuple | list) else (out,)
    requests = list(req) if isinstance(req, tuple | list) else [req] * count
    absent = [] if operator.is_backward else [at for at, info in enumerate(infos) if info is None]
    if len(outs) == count - len(absent):
        outs = tuple(with_gaps(outs, absent))
    if len(requests) == count - len(absent):
        requests = [request or "null" for request in with_gaps(requests, absent)]
    if len(outs) != count or len(requests) != count:
        raise OperatorError(
            f"{operator.name}: `out` and `req` take one entry for each of {', '.join(operator.outputs)}"
        )
    for name, info, tensor, request in zip(operator.outputs, infos, outs, requests, strict=True):
        if tensor is not None and (problem := defect(tensor)):
            raise OperatorError(f"{operator.name}: `out` is malformed: {problem}")
        if info:
            check_destination(name, info, tensor, str(request))
    written = [
        t
        for t, info, how in zip(outs, infos, requests, strict=True)
        if t is not None and info and how != "null"
    ]
    if any(a is b or np.shares_memory(values_of(a), values_of(b)) for a, b in combinations(written, 2)):
        raise OperatorError(f"{operator.name}: two tensors of `out` share memory; each output needs its own")
    return outs, [str(request) for request in requests]


def _run(
    served: Dispatcher, plan: Plan, inputs: Sequence[Tensor], outs: Outputs, requests: Sequence[str]
) -> Outputs:
    outs = tuple(out if info else None for out, info in zip(outs, plan.outputs, strict=True))
    settled = [
        settle_request(plan, at, inputs, outs[at], requests[at]) if info else "null"
        for at, info in enumerate(plan.outputs)
    ]
    return served.run(plan, inputs, outs, settled)
