"""Optimizer steps. MXNet overwrites the states, and on its sparse paths the weight too."""

from typing import Any

from mxnet import nd

from opconform_libraries.mxnet.calling import finished
from opconform_libraries.mxnet.registry import Operator, claim
from opconform_libraries.mxnet.tensors import NDArray


def _to_overwrite(array: NDArray, out: NDArray | None) -> NDArray:
    if out is None:
        return array.copy()
    return out if out is array else array.copyto(out)


def _step(name: str, operator: Operator) -> None:
    def kernel(weight: NDArray, grad: NDArray, *states: NDArray, out: Any, req: Any, **attrs: Any) -> Any:
        target, *outs = out if isinstance(out, tuple) else [out] * (1 + len(states))
        with finished():
            new_states = list(map(_to_overwrite, states, outs))
            if grad.stype != "default":
                weight = target = _to_overwrite(weight, target)
            new_weight = operator(weight, grad, *new_states, out=target, **attrs)
        return (new_weight, *new_states) if states else new_weight

    claim(name, kernel, requests=["write", "inplace"], validates=True)


for name in ("sgd_update", "sgd_mom_update", "adam_update", "ftrl_update", "adagrad_update"):
    _step(name, getattr(nd.sparse, name))
_step("group_adagrad_update", nd.contrib.group_adagrad_update)
