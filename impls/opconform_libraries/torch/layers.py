"""Embeddings, the fully connected layer, and the regression outputs."""

import math
from functools import partial
from typing import Any

import torch
from torch.nn import functional

from opconform_libraries.torch.gradients import Pass, Positions, recorded
from opconform_libraries.torch.indexing import positions
from opconform_libraries.torch.registry import FLOATS, INDEX_TYPES, WIDE_FLOATS, backward, kernel
from opconform_libraries.torch.tensors import Tensor

_IDS = {"data": INDEX_TYPES}


@kernel("embedding", "dense", "dense", dtypes=_IDS)
@kernel("embedding", "dense", "row_sparse", dtypes=_IDS, when="not sparse_grad")
@kernel("sparse_embedding", "dense", "dense", dtypes=_IDS)
def embedding(data: Tensor, weight: Tensor, **_: Any) -> Tensor:
    ids = positions(data, len(weight), "clip")
    if weight.is_sparse:
        return weight.index_select(0, ids.reshape(-1).long()).to_dense().reshape(*ids.shape, weight.shape[1])
    return functional.embedding(ids, weight)


@backward("embedding", "dense", "dense", "dense", dtypes={"out_grad": FLOATS, **_IDS})
@backward("sparse_embedding", "dense", "dense", "dense", dtypes={"out_grad": FLOATS, **_IDS})
def embedding_backward(
    out_grad: Tensor, data: Tensor, weight: Tensor, *, wrt: Positions, sparse_grad: bool = True, **_: Any
) -> Pass:
    forward = partial(functional.embedding, sparse=True) if sparse_grad else embedding
    return recorded(forward, [data, weight], out_grad, wrt)


@kernel("fully_connected", "dense", "dense...")
def fully_connected(data: Tensor, weight: Tensor, *bias: Tensor, flatten: bool, **_: Any) -> Tensor:
    rows = data.reshape(data.shape[0], weight.shape[1]) if flatten and data.ndim != 2 else data
    return functional.linear(rows, weight, *(one.reshape(-1) for one in bias))


@backward("fully_connected", "dense", "dense", "dense...")
@backward("fully_connected", "dense", "csr", "dense...", dtypes=WIDE_FLOATS)
def fully_connected_backward(out_grad: Tensor, *inputs: Tensor, wrt: Positions, **attributes: Any) -> Pass:
    return recorded(partial(fully_connected, **attributes), inputs, out_grad, wrt)


@kernel("linear_regression_output", "dense", "dense|csr")
@kernel("mae_regression_output", "dense", "dense|csr")
def prediction(data: Tensor, label: Tensor, *, grad_scale: float) -> Tensor:
    return data.clone()


@kernel("logistic_regression_output", "dense", "dense|csr", out=True)
def probability(data: Tensor, label: Tensor, *, grad_scale: float, out: Tensor) -> Tensor:
    return torch.sigmoid(data, out=out)


def _loss_gradient(
    out_grad: Tensor, output: Tensor, label: Tensor, *, grad_scale: float, signed: bool, **_: Any
) -> tuple[Tensor, None]:
    """Written out, since torch's losses take no sparse label."""
    if label.layout == torch.strided:
        error = output - label.reshape(output.shape)
    else:
        error = output.reshape(label.shape).add(label, alpha=-1).reshape(output.shape)
    return (error.sign_() if signed else error).mul_(grad_scale / max(math.prod(output.shape[1:]), 1)), None


for _loss in ("linear", "logistic", "mae"):
    kernel(f"{_loss}_regression_output.backward", "any", "dense", "dense|csr", dtypes=FLOATS)(
        partial(_loss_gradient, signed=_loss == "mae")
    )
