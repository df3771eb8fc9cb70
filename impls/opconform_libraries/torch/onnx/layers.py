"""Products, convolutions, pools, normalisations and losses."""

from typing import Any

import torch
from torch.nn import functional

from opconform_libraries.onnx.translation import EXPLICIT_PADS, Ints
from opconform_libraries.torch.onnx import kernel
from opconform_libraries.torch.registry import FLOATS
from opconform_libraries.torch.tensors import Tensor

_WINDOWS = (
    f"{EXPLICIT_PADS} and 3 <= X.ndim <= 5 and all(X.shape[1:])"
    " and (pads == None or pads[:X.ndim - 2] == pads[X.ndim - 2:])"
)
_POOLS = (
    f"{_WINDOWS} and (auto_pad == 'NOTSET' or not ceil_mode)"
    " and (pads == None or all(2 * pads[at] <= kernel_shape[at] for at in range(X.ndim - 2)))"
)

kernel("MatMul")(torch.matmul)


@kernel("Einsum", "arity > 1")
def einsum(*inputs: Tensor, equation: str) -> Tensor:
    return torch.einsum(equation, *inputs)


@kernel("Gemm", "A.ndim == 2 and (C != None or alpha == 1)", FLOATS)
def gemm(a: Tensor, b: Tensor, c: Tensor, *, alpha: float, beta: float, transA: bool, transB: bool) -> Tensor:
    a, b = a.T if transA else a, b.T if transB else b
    return a @ b if c is None else torch.addmm(c, a, b, alpha=alpha, beta=beta)


def _window(name: str, x: Tensor, strides: Ints | None, pads: Ints | None) -> tuple[Any, dict[str, Any]]:
    """torch's function for this rank, and its arguments."""
    padding = pads[: x.ndim - 2] if pads else 0
    return getattr(functional, f"{name}{x.ndim - 2}d"), {"stride": strides or 1, "padding": padding}


@kernel("Conv", f"{_WINDOWS} and W.size > 0")
def convolve(x: Tensor, w: Tensor, b: Tensor, *, group: int, dilations: Ints | None, **given: Any) -> Tensor:
    function, options = _window("conv", x, given["strides"], given["pads"])
    return function(x, w, b, dilation=dilations or 1, groups=group, **options)


@kernel("ConvTranspose", f"{_WINDOWS} and W.size > 0 and output_shape == None")
def spread(x: Tensor, w: Tensor, b: Tensor, *, group: int, dilations: Ints | None, **given: Any) -> Tensor:
    function, options = _window("conv_transpose", x, given["strides"], given["pads"])
    options["output_padding"] = given["output_padding"] or 0
    return function(x, w, b, dilation=dilations or 1, groups=group, **options)


@kernel("MaxPool", f"{_POOLS} and not outputs", FLOATS)
def max_pool(x: Tensor, *, kernel_shape: Ints, ceil_mode: bool, **given: Any) -> tuple[Tensor, None]:
    function, options = _window("max_pool", x, given["strides"], given["pads"])
    return function(x, kernel_shape, dilation=given["dilations"] or 1, ceil_mode=ceil_mode, **options), None


@kernel("AveragePool", f"{_POOLS} and (dilations == None or max(dilations) == 1)")
def average_pool(x: Tensor, *, kernel_shape: Ints, ceil_mode: bool, **given: Any) -> Tensor:
    function, options = _window("avg_pool", x, given["strides"], given["pads"])
    return function(
        x, kernel_shape, ceil_mode=ceil_mode, count_include_pad=given["count_include_pad"], **options
    )


@kernel("GlobalAveragePool", "3 <= X.ndim <= 5 and X.size > 0")
def global_average_pool(x: Tensor) -> Tensor:
    return getattr(functional, f"adaptive_avg_pool{x.ndim - 2}d")(x, 1)


@kernel(
    "LayerNormalization",
    "not outputs and Scale.shape == X.shape[axis:] and (B == None or B.shape == Scale.shape)",
)
def layer_norm(x: Tensor, scale: Tensor, b: Tensor, *, epsilon: float, **_: Any) -> tuple[Tensor, None, None]:
    return functional.layer_norm(x, scale.shape, scale, b, epsilon), None, None


@kernel("RMSNormalization", "scale.shape == X.shape[axis:] and scale.dtype == X.dtype")
def rms_norm(x: Tensor, scale: Tensor, *, epsilon: float, **_: Any) -> Tensor:
    return functional.rms_norm(x, scale.shape, scale, epsilon)


@kernel("GroupNormalization", "X.size > 0")
def group_norm(
    x: Tensor, scale: Tensor, bias: Tensor, *, num_groups: int, epsilon: float, **_: Any
) -> Tensor:
    return torch.group_norm(x, num_groups, scale, bias, epsilon)


@kernel("InstanceNormalization", "input.size > 0 and prod(input.shape[2:]) > 1")
def instance_norm(x: Tensor, scale: Tensor, b: Tensor, *, epsilon: float) -> Tensor:
    return functional.instance_norm(x, weight=scale, bias=b, eps=epsilon)


@kernel(
    "BatchNormalization",
    "not training_mode and epsilon > 0 and X.ndim > 1 and X.size > 0"
    " and X.dtype == scale.dtype == input_mean.dtype",
)
def batch_norm(
    x: Tensor, scale: Tensor, b: Tensor, mean: Tensor, variance: Tensor, *, epsilon: float, **_: Any
) -> tuple[Tensor, None, None]:
    return functional.batch_norm(x, mean, variance, scale, b, eps=epsilon), None, None


def _loss_options(reduction: str, ignore_index: int | None) -> dict[str, Any]:
    return {"reduction": reduction} | ({} if ignore_index is None else {"ignore_index": ignore_index})


@kernel("NegativeLogLikelihoodLoss", dtypes={"target": ["int64"]})
def likelihood(x: Tensor, target: Tensor, weight: Tensor, **given: Any) -> Tensor:
    return functional.nll_loss(x, target, weight, **_loss_options(**given))


@kernel("SoftmaxCrossEntropyLoss", "not outputs", {"labels": ["int64"]})
def cross_entropy(x: Tensor, labels: Tensor, weights: Tensor, *, outputs: Any, **given: Any) -> Any:
    return functional.cross_entropy(x, labels, weights, **_loss_options(**given)), None
