"""The parameters and buffers of a reference module, and their counterparts in a kernel that is a module."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch

from opconform.errors import InputError
from opconform.tensors.text import shape_text
from opconform.torch_references.symbolic import Tensor


@dataclass(frozen=True)
class Shared:
    """A tensor that both modules have, by its name in each."""

    name: str
    kernel_name: str
    is_parameter: bool


@dataclass(frozen=True)
class Holder:
    """A tensor of a kernel's module that holds the values of one of the reference's, perhaps rearranged."""

    name: str
    is_transposed: bool = False
    keeps_dtype: bool = False

    def into(self, values: Tensor, own: Tensor) -> Tensor:
        arranged = (values.T if self.is_transposed else values).reshape(own.shape)
        return arranged.to(own.dtype) if self.keeps_dtype else arranged

    def back(self, own: Tensor, like: Tensor) -> Tensor:
        arranged = own.reshape(like.T.shape).T if self.is_transposed else own.reshape(like.shape)
        return arranged.to(like.dtype)


def is_module(function: Any) -> bool:
    return isinstance(function, torch.nn.Module)


def state_of(function: Any) -> dict[str, Tensor]:
    """A tensor that is tied to several names has the first of them."""
    return dict(function.named_parameters()) | dict(function.named_buffers()) if is_module(function) else {}


def tensors_of(function: Any) -> dict[str, Tensor]:
    """The state, and the tensors that its modules keep as plain attributes."""
    plain = {
        f"{prefix}.{name}".lstrip("."): x
        for prefix, module in (function.named_modules() if is_module(function) else ())
        for name, x in vars(module).items()
        if torch.is_tensor(x)
    }
    return state_of(function) | plain


def shared_state(kernel: Any, reference: Any) -> list[Shared]:
    """Parameters are paired by name, and the rest in their order. Buffers are, if a checkpoint holds them."""
    if not (is_module(kernel) and is_module(reference)):
        return []
    saved = reference.state_dict(keep_vars=True)
    buffers = {name: x for name, x in reference.named_buffers() if name in saved}
    pairs = paired_names(dict(reference.named_parameters()), dict(kernel.named_parameters()))
    shared = [Shared(name, own, True) for name, own in pairs.items()]
    pairs = paired_names(buffers, dict(kernel.named_buffers()), by_last_word=True)
    return shared + [Shared(name, own, False) for name, own in pairs.items()]


def paired_names(
    wanted: Mapping[str, Tensor], offered: Mapping[str, Tensor], by_last_word: bool = False
) -> dict[str, str]:
    def bare(name: str) -> str:
        """torch.compile puts a module inside another."""
        return name.replace("_orig_mod.", "")

    def last_word(name: str) -> str:
        return name.rpartition(".")[2]

    def is_alike(name: str, own: str, exactly: bool) -> bool:
        if exactly:
            return bare(own) == bare(name)
        return not by_last_word or last_word(own).endswith(last_word(name))

    left, pairs = dict(offered), dict[str, str]()
    for exactly in (True, False):
        for name, tensor in wanted.items():
            fitting = (
                own for own, x in left.items() if x.shape == tensor.shape and is_alike(name, own, exactly)
            )
            if name not in pairs and (own := next(fitting, None)):
                pairs[name] = own
                del left[own]
    return {name: pairs[name] for name in wanted if name in pairs}


def missing_parameter(name: str, tensor: Tensor, kernel: Any) -> InputError:
    own = ", ".join(f"{own} {shape_text(x.shape)}" for own, x in kernel.named_parameters()) or "none"
    return InputError(
        f"the kernel has no parameter for the reference's {name} {shape_text(tensor.shape)}; it has {own}.\n"
        "  To leave each module its own parameters, give the kernel as a function: lambda x: module(x)"
    )


@contextmanager
def attributes_kept(function: Any) -> Iterator[None]:
    """What a module stores while it is traced has no values, so it must not stay."""
    before = [(module, dict(vars(module)), dict(module._buffers)) for module in function.modules()]
    try:
        yield
    finally:
        for module, attributes, buffers in before:
            for own, old in ((vars(module), attributes), (attributes["_buffers"], buffers)):
                own.clear()
                own.update(old)


@contextmanager
def holding(tensors: Mapping[Tensor, Tensor]) -> Iterator[None]:
    """Each of a module's tensors holds other values for a while, in its own layout and on its own device."""
    before = {own: own.data for own in tensors}
    try:
        for own, values in tensors.items():
            own.data = torch.empty_like(own.data, dtype=values.dtype).copy_(values)
            # A module that caches what it derives from a parameter watches this.
            torch.autograd.graph.increment_version(own)
        yield
    finally:
        for own, data in before.items():
            own.data = data
            torch.autograd.graph.increment_version(own)
