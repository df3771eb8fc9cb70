"""A torch kernel as the harness calls it: on a flat list of tensors, forward or backward."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch

from opconform.testing.arguments import Arguments, Function, returned_items
from opconform.torch_references.state import holding, state_of
from opconform.torch_references.symbolic import Tensor

_GUARD, _FILLER = 64, 90


class GradientError(Exception):
    """A fault of a backward pass that shows in no gradient's values."""


@dataclass(frozen=True, eq=False)
class TorchKernel:
    """It takes the same inputs as a `TracedReference`, and gives the same outputs."""

    function: Function
    arguments: Arguments
    count: int
    """Of the call's arrays."""
    state: Sequence[str] = ()
    """The names, in the module, of the inputs that follow those."""
    given_state: Mapping[str, Tensor] = field(default_factory=dict)
    """The reference's buffers that are not drawn."""
    own_dtype: str = ""
    leading: int | None = None
    """If the module's other tensors of `own_dtype` change their type with T: an input of that type."""
    written: Sequence[int] = ()
    shared: frozenset[int] = frozenset()
    """The outputs that may share memory, since the reference's do."""
    wrt: Sequence[int] = ()
    differentiable: Sequence[bool] | None = None
    """For each output, whether a gradient flows back from it. With None, one does from every float."""
    contiguous: bool = False
    has_unused_input: bool = False

    def forward(self, *tensors: Tensor, **attrs: Any) -> Any:
        with torch.set_grad_enabled(bool(self.wrt)), self._called(tensors, attrs) as (_, outputs):
            own = [x.detach().clone() if at in self.shared else x.detach() for at, x in enumerate(outputs)]
        return own[0] if len(own) == 1 else tuple(own)

    def backward(self, *tensors: Tensor, wrt: Sequence[int], **attrs: Any) -> tuple[Tensor, ...]:
        """From the outputs' gradients, which autograd hands on in any layout, and then the inputs."""
        inputs = self.count + len(self.state) + self.has_unused_input
        seeds, given = (
            tensors[:-inputs],
            [x.contiguous() if self.contiguous else x for x in tensors[-inputs:]],
        )
        with torch.enable_grad(), self._called(given, attrs) as (leaves, outputs):
            flowing = self.differentiable or [x.is_floating_point() for x in outputs]
            pairs = [
                (x, _spread(seed)) for x, seed, flows in zip(outputs, seeds, flowing, strict=True) if flows
            ]
            if not (pairs := [(x, seed) for x, seed in pairs if x.requires_grad]):
                raise GradientError("the result does not require a gradient, so it has no backward pass")
            ends, used = zip(*pairs, strict=True)
            before = [x.detach().clone() for x in ends]
            found = torch.autograd.grad(ends, [leaves[at] for at in wrt], used, allow_unused=True)
            if not all(map(_is_same, ends, before)):
                raise GradientError("the backward pass changed a result of the forward pass")
        # Autograd lets gradients share memory with each other and with the one that came in.
        gradients = {
            at: torch.zeros_like(given[at]) if x is None else x.clone()
            for at, x in zip(wrt, found, strict=True)
        }
        return tuple(gradients.get(at) for at in range(inputs))

    @contextmanager
    def _called(
        self, tensors: Sequence[Tensor], attrs: Mapping[str, Any]
    ) -> Iterator[tuple[list[Tensor], list[Tensor]]]:
        """The tensors that gradients are taken for, and the outputs. The harness's own keep their values."""
        own = state_of(self.function)
        drawn = dict(zip(self.state, tensors[self.count :], strict=False))
        leaves = [x.detach().requires_grad_(at in self.wrt) for at, x in enumerate(tensors[: self.count])]
        leaves += [own[name] for name in drawn]
        arrays = [_writable(x) if at in self.written else x for at, x in enumerate(leaves[: self.count])]
        positional, keywords = self.arguments.filled(arrays)
        with holding({own[name]: x for name, x in (self._other_state(own, tensors) | drawn).items()}):
            result = self.function(*positional, **keywords, **attrs)
            now = state_of(self.function) if self.written else own
            finals = [*arrays, *(now[name] for name in drawn)]
            outputs = [x for _, x in returned_items(result) if torch.is_tensor(x)]
            outputs += [finals[at].clone() for at in self.written]
            if not outputs:
                raise TypeError(f"the kernel returned {type(result).__name__}, which holds no tensor")
            yield leaves, outputs
            for at, name in enumerate(drawn, self.count):
                if at not in self.written and not _is_same(own[name], tensors[at]):
                    raise RuntimeError(f"the kernel changed its {name}, and the reference does not")
        for at in (at for at in self.written if at < self.count):
            _require_intact_surroundings(arrays[at])

    def _other_state(self, own: Mapping[str, Tensor], tensors: Sequence[Tensor]) -> dict[str, Tensor]:
        state = {name: x for name, x in self.given_state.items() if name not in self.state}
        old = getattr(torch, self.own_dtype, None)
        if self.leading is None or (new := tensors[self.leading].dtype) == old:
            return state
        return state | {name: x.detach().to(new) for name, x in (dict(own) | state).items() if x.dtype == old}


def _writable(x: Tensor) -> Tensor:
    """A copy in the same layout, between guard bands. Elements that shared memory get their own."""
    strides = (
        x.stride()
        if 0 not in x.stride() and _span(x) <= 8 * x.numel()
        else torch.empty(x.shape, device="meta").stride()
    )
    size = _span(x.new_empty_strided(x.shape, strides, device="meta"))
    memory = torch.full((size + 2 * _GUARD,), _FILLER, device=x.device).to(x.dtype)
    return memory.as_strided(x.shape, strides, _GUARD).detach().copy_(x)


def _span(x: Tensor) -> int:
    return int(
        sum((n - 1) * step for n, step in zip(x.shape, x.stride(), strict=True)) + 1 if x.numel() else 0
    )


def _require_intact_surroundings(x: Tensor) -> None:
    whole = x.detach().as_strided((x.untyped_storage().nbytes() // x.element_size(),), (1,), 0).clone()
    filler = torch.tensor(_FILLER).to(x.dtype).item()
    whole.as_strided(x.shape, x.stride(), x.storage_offset()).fill_(filler)
    if (whole != filler).any():
        raise RuntimeError(
            "the kernel wrote outside a tensor that it updates, around or between its elements"
        )


def _spread(seed: Tensor) -> Tensor:
    """One value that is broadcast along the first axis is so along all, as the gradient of a sum is."""
    if not (seed.ndim and seed.numel()) or seed.stride(0):
        return seed
    first = seed[(0,) * seed.ndim]
    return first.expand(seed.shape) if (seed == first).all() else seed


def _is_same(a: Tensor, b: Tensor) -> bool:
    return bool(((a == b) | (a.isnan() & b.isnan())).all())
