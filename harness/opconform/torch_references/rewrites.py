"""The operators that are recorded as others: torch hides a write in them, or reads less than it is given."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import torch

from opconform.torch_references.symbolic import Symbolic, Tensor

if TYPE_CHECKING:
    from opconform.torch_references.recorder import Recorder

aten = torch.ops.aten


def _filled(value: float | None) -> Callable[..., Tensor]:
    """The result does not depend on the values of the tensor that gives it its shape or its type."""

    def filled(recorder: "Recorder", op: Any, *args: Any, **options: Any) -> Tensor:
        twin = recorder.twins(op, args, options)
        return recorder.record("full", [twin.shape, args[-1] if value is None else value], {}, twin)

    return filled


def _empty(recorder: "Recorder", op: Any, *args: Any, **options: Any) -> Tensor:
    return recorder.record("empty", (), {}, recorder.twins(op, args, options))


def _copy(recorder: "Recorder", op: Any, target: Symbolic, source: Any, *_: Any) -> Tensor:
    if not isinstance(source, Symbolic):
        return recorder.record("full", [target.shape, source], {}, torch.empty_like(target.twin))
    with recorder:
        spread = source.to(target.dtype).expand(torch.broadcast_shapes(source.shape, target.shape))
        spread = spread.view(target.shape)
    return recorder.record("clone", [spread], {}, torch.empty_like(target.twin))


def _batch_norm(recorder: "Recorder", op: Any, *args: Any) -> Any:
    if op is aten._native_batch_norm_legit.no_stats:
        args = (*args[:3], None, None, *args[3:])
    elif op is aten._native_batch_norm_legit_no_training.default:
        args = (*args[:5], False, *args[5:])
    x, weight, _, *running, is_training, _, _ = args
    kept = torch.empty(x.shape[1] * is_training, dtype=(x if weight is None else weight).dtype, device="meta")
    updated = [torch.empty_like(one.twin) for one in running if is_training and one is not None]
    twins = (torch.empty_like(x.twin), kept, torch.empty_like(kept), *updated)
    results = recorder.record("native_batch_norm", args, {}, twins)
    for target, result in zip(running, results[3:], strict=False):
        recorder.write(target, result)
    return results[:3]


def _index(recorder: "Recorder", op: Any, x: Symbolic, indices: Sequence[Symbolic | None]) -> Tensor:
    """A mask is replaced by the positions that it selects, since their number is a shape."""
    if not any(at is not None and at.dtype == torch.bool for at in indices):
        return NotImplemented
    with recorder:
        parts = [
            at.nonzero().unbind(1) if at is not None and at.dtype == torch.bool else [at] for at in indices
        ]
        return op(x, [at for part in parts for at in part])


def _masked_select(recorder: "Recorder", op: Any, x: Symbolic, mask: Symbolic) -> Tensor:
    with recorder:
        x, mask = torch.broadcast_tensors(x, mask)
        return x.reshape(-1)[mask.reshape(-1)]


def _nonzero(recorder: "Recorder", op: Any, x: Symbolic) -> Tensor:
    return recorder.call(op, recorder.call(aten.ne.Scalar, x, 0)) if x.is_floating_point() else NotImplemented


def _index_put(
    recorder: "Recorder", op: Any, x: Symbolic, indices: Any, updates: Any, accumulates: bool
) -> Tensor:
    name = "index_add_at" if accumulates else "index_put"
    return recorder.record(name, [x, indices, updates], {}, torch.empty_like(x.twin))


def _threshold_backward(
    recorder: "Recorder", op: Any, gradient: Symbolic, x: Symbolic, threshold: float
) -> Tensor:
    if x.value.node.op == "relu" and not threshold:
        return recorder.record(
            "relu_backward", [gradient, *x.value.node.args], {}, torch.empty_like(gradient.twin)
        )
    # It may be a result, in which all that lay below the threshold looks like a kink.
    return recorder.record(
        "threshold_backward", [gradient, x, threshold], {}, torch.empty_like(gradient.twin)
    )


def _dropout(recorder: "Recorder", op: Any, x: Symbolic, share: float, is_training: bool | None) -> Any:
    if share and is_training is not False:
        return NotImplemented
    with recorder:
        return x.clone(), torch.ones_like(x, dtype=torch.bool)


def _grouped_product(
    recorder: "Recorder",
    op: Any,
    a: Symbolic,
    b: Symbolic,
    ends: Symbolic | None,
    bias: Symbolic | None,
    dtype: Any,
) -> Tensor:
    """The two forms that a layer of experts and its gradient have. Rows past the last group are unset."""
    if ends is None or a.ndim != 2 or bias is not None:
        return NotImplemented
    with recorder:
        groups = [slice(*pair) for pair in pairwise([0, *ends.tolist()])]
        if b.ndim == 2:
            return torch.stack([a[:, group] @ b[group] for group in groups]).to(dtype or a.dtype)
        rest = a.new_empty(len(a) - groups[-1].stop, b.shape[2])
        return torch.cat([*(a[group] @ b[at] for at, group in enumerate(groups)), rest]).to(dtype or a.dtype)


REWRITES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["zeros", "zeros_like", "new_zeros", "zero", "_efficientzerotensor"], _filled(0)),
    **dict.fromkeys(["ones", "ones_like", "new_ones"], _filled(1)),
    **dict.fromkeys(["full_like", "new_full"], _filled(None)),
    **dict.fromkeys(["empty_like", "new_empty", "new_empty_strided"], _empty),
    **dict.fromkeys(["copy", "fill"], _copy),
    **dict.fromkeys(
        ["native_batch_norm", "_native_batch_norm_legit", "_native_batch_norm_legit_no_training"], _batch_norm
    ),
    **dict.fromkeys(["index_put", "_unsafe_index_put"], _index_put),
    "_grouped_mm": _grouped_product,
    "index": _index,
    "masked_select": _masked_select,
    "nonzero": _nonzero,
    "threshold_backward": _threshold_backward,
    "native_dropout": _dropout,
}
