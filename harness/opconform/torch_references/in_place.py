"""Recording the operators that write to their arguments."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import torch

from opconform.aten.graph import RANDOM
from opconform.torch_references.symbolic import ON_META, Operator, Symbolic, each, layout_of

if TYPE_CHECKING:
    from opconform.torch_references.recorder import Recorder


def in_place(recorder: "Recorder", op: Operator, args: Sequence[Any], options: dict[str, Any]) -> Any:
    """Record it as the operator that returns its result, followed by a write."""
    if torch.Tag.inplace_view in op.tags:
        target = recorder.symbolic(args[0])
        if op.overloadpacket is torch.ops.aten.resize_:
            return _rebound(target, _resized(recorder, target, args[1]))
        twin = recorder.twins(op, [target.twin.as_strided(*layout_of(target.twin)), *args[1:]], options)
        return _rebound(target, Symbolic.viewing(twin, target.memory))
    outs = [options[one.name] for one in op._schema.arguments if one.is_out]
    options = {name: x for name, x in options.items() if not any(x is out for out in outs)}
    targets = outs or [args[0]]
    if torch.Tag.nondeterministic_seeded in op.tags:
        results = recorder.record(RANDOM, (), {}, torch.empty_like(recorder.symbolic(targets[0]).twin))
    elif (functional := _functional(op)) is None:
        raise recorder.unfollowed(op)
    else:
        takes_dtype = outs and any(one.name == "dtype" for one in functional._schema.arguments)
        results = recorder.call(
            functional, *args, **({"dtype": outs[0].dtype} if takes_dtype else {}) | options
        )
    results = results if len(targets) > 1 else [results]
    for target, result in zip(each(recorder.symbolic, targets), results, strict=True):
        if outs and target.shape != result.shape:
            _rebound(target, _resized(recorder, target, result.shape))
        for one, own in zip(target, result, strict=True) if isinstance(target, tuple) else [(target, result)]:
            recorder.write(one, own)
    return None if not op._schema.returns else tuple(targets) if len(targets) > 1 else targets[0]


def _resized(recorder: "Recorder", target: Symbolic, shape: Sequence[int]) -> Any:
    twin = torch.empty(shape, dtype=target.dtype, device="meta")
    if twin.numel() <= target.memory.size and not target.twin.storage_offset():
        return Symbolic.viewing(target.twin.as_strided(shape, twin.stride()), target.memory)
    larger = recorder.record("empty", (), {}, twin)
    kept = target.memory.size
    larger.memory.write(layout_of(twin.view(-1)[:kept]), target.memory.read(layout_of(twin.view(-1)[:kept])))
    return larger


def _rebound(target: Symbolic, other: Symbolic) -> Symbolic:
    """Give a tensor another layout, as `unsqueeze_` does."""
    with torch._C._DisableTorchDispatch():
        torch.Tensor.set_(
            target, other.untyped_storage(), other.storage_offset(), other.shape, other.stride()
        )
    target.twin, target.memory = other.twin, other.memory
    return target


@cache
def _functional(op: Operator) -> Operator | None:
    """The overload that takes the same arguments, and returns what this one writes."""
    name = op.overloadpacket.__name__
    name = f"__{name[3:]}" if name.startswith("__i") else name.removesuffix("_")
    packet = getattr(getattr(torch.ops, op.namespace), name, None)

    def signature(one: Operator) -> list[tuple[str, str]]:
        arguments = [x for x in one._schema.arguments if not x.is_out]
        return [(x.name, str(x.type)) for x in arguments if x.name not in ("dtype", "layout", *ON_META)]

    others = (getattr(packet, overload) for overload in packet.overloads()) if packet else ()
    return next(
        (one for one in others if not one._schema.is_mutable and signature(one) == signature(op)), None
    )
