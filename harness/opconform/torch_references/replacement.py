"""Any module or function in the place of a torch reference, with the reference's parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch

from opconform.testing.arguments import Function
from opconform.torch_references.kernel import TorchKernel
from opconform.torch_references.state import Holder, is_module, paired_names, state_of, tensors_of
from opconform.torch_references.symbolic import Tensor


def replacement(like: TorchKernel, drawn: Sequence[str], reference: Function, other: Function) -> TorchKernel:
    """`other`, called as `like` is. `drawn` names the reference's tensors that are inputs."""
    holders, state, own = holders_of(reference, other), state_of(reference), tensors_of(other)
    given = {
        holder.name: holder.into(state[name].detach(), own[holder.name]).clone()
        for name in holders.keys() - set(drawn)
        for holder in holders[name]
    }
    return replace(like, function=other, state=[holders.get(name, []) for name in drawn], given_state=given)


def holders_of(reference: Function, other: Function) -> dict[str, list[Holder]]:
    """For each tensor of the reference's checkpoint, those of the other module that stand for it.

    A tensor with the same values is a copy, whatever its name, shape and type. The rest pair up by name and
    then by shape, without regard to axes of length 1.
    """
    if not (is_module(reference) and is_module(other)):
        return {}
    saved = reference.state_dict(keep_vars=True)  # type: ignore[attr-defined]
    wanted, offered = {name: x for name, x in state_of(reference).items() if name in saved}, tensors_of(other)
    holders: dict[str, list[Holder]] = {name: [] for name in wanted}
    for own, x in list(offered.items()):
        copies = ((name, _as_copy(original, own, x)) for name, original in wanted.items())
        if own not in wanted and (found := next((pair for pair in copies if pair[1]), None)):
            holders[found[0]].append(found[1])  # type: ignore[arg-type]
            del offered[own]
    for is_parameter in (True, False):
        sides = (_squeezed(side, is_parameter) for side in (wanted, offered))
        left, free = next(sides), next(sides)
        left = {name: x for name, x in left.items() if name in free or not holders[name]}
        for name, own in paired_names(left, free, by_last_word=not is_parameter).items():
            holders[name].insert(0, Holder(own, keeps_dtype=offered[own].dtype != wanted[name].dtype))
    return holders


def _squeezed(tensors: Mapping[str, Tensor], is_parameter: bool) -> dict[str, Tensor]:
    return {
        name: x.squeeze() for name, x in tensors.items() if isinstance(x, torch.nn.Parameter) == is_parameter
    }


def _as_copy(original: Tensor, name: str, x: Tensor) -> Holder | None:
    """Zeros and ones are in many tensors, so they show nothing."""
    if x.numel() != original.numel() or not (x.is_floating_point() and (original != original.round()).any()):
        return None
    for is_transposed in (False, True)[: 1 + (original.ndim == 2)]:
        holder = Holder(name, is_transposed, keeps_dtype=x.dtype != original.dtype)
        if torch.equal(holder.into(original.detach(), x).to(x.device), x):
            return holder
    return None
