"""A torch kernel as the harness calls it: on a flat list of tensors, forward or backward."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch

from opconform.testing.arguments import Arguments, Function, returned_items
from opconform.torch_references.state import Holder, holding, tensors_of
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
    state: Sequence[Sequence[Holder]] = ()
    """For each input that follows those, the module's tensors that hold it. Results come from the first."""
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

    @property
    def inputs(self) -> int:
        return self.count + len(self.state) + self.has_unused_input

    def forward(self, *tensors: Tensor, **attrs: Any) -> Any:
        with torch.set_grad_enabled(bool(self.wrt)), self._called(tensors, attrs) as (_, outputs):
            own = [x.detach().clone() if at in self.shared else x.detach() for at, x in enumerate(outputs)]
        return own[0] if len(own) == 1 else tuple(own)

    def backward(self, *tensors: Tensor, wrt: Sequence[int], **attrs: Any) -> tuple[Tensor, ...]:
        """From the outputs' gradients, which autograd hands on in any layout, and then the inputs."""
        seeds = tensors[: -self.inputs]
        given = [x.contiguous() if self.contiguous else x for x in tensors[-self.inputs :]]
        with torch.enable_grad(), self._called(given, attrs) as (leaves, outputs):
            ends, used = self.flowing(outputs, seeds)
            before = [x.detach().clone() for x in ends]
            found = torch.autograd.grad(ends, [leaves[at] for at in wrt], used, allow_unused=True)
            if not all(map(_is_same, ends, before)):
                raise GradientError("the backward pass changed a result of the forward pass")
        # Autograd lets gradients share memory with each other and with the one that came in.
        return tuple(None if x is None else x.clone() for x in self.gradients(found, wrt, given))

    def flowing(self, outputs: Sequence[Tensor], seeds: Sequence[Tensor]) -> Iterator[tuple[Tensor, ...]]:
        """The outputs that a gradient flows back from, and those gradients."""
        flags = self.differentiable or [x.is_floating_point() for x in outputs]
        triples = zip(outputs, seeds, flags, strict=True)
        if not (pairs := [(x, _spread(seed)) for x, seed, flows in triples if flows and x.requires_grad]):
            raise GradientError("the result does not require a gradient, so it has no backward pass")
        return zip(*pairs, strict=True)

    def gradients(
        self, found: Sequence[Tensor | None], wrt: Sequence[int], tensors: Sequence[Tensor]
    ) -> list[Tensor | None]:
        """One for each input, from what autograd has found."""
        gradients = {
            at: torch.zeros_like(tensors[at]) if x is None else self.as_input(at, x, tensors)
            for at, x in zip(wrt, found, strict=True)
        }
        return [gradients.get(at) for at in range(len(tensors))]

    def as_input(self, at: int, x: Tensor, tensors: Sequence[Tensor]) -> Tensor:
        """Arrange a value or a gradient of what holds an input as that input is."""
        holders = self.state[at - self.count] if at >= self.count else ()
        return holders[0].back(x, tensors[at]) if holders else x

    def held(self, own: Mapping[str, Tensor], tensors: Sequence[Tensor]) -> dict[str, Tensor]:
        """By name, what the module's tensors hold during a call."""
        drawn = {
            holder.name: holder.into(x, own[holder.name])
            for holders, x in zip(self.state, tensors[self.count :], strict=False)
            for holder in holders
        }
        return self._other_state(own, tensors) | drawn

    def state_now(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        """The first holder of each drawn input. One that nothing holds stands for itself."""
        own = tensors_of(self.function) if self.state else {}
        pairs = zip(self.state, tensors[self.count :], strict=False)
        return [own[holders[0].name] if holders else x.detach().requires_grad_() for holders, x in pairs]

    def outputs_of(self, result: Any, arrays: Sequence[Tensor], tensors: Sequence[Tensor]) -> list[Tensor]:
        """The tensors that a call returned, and then those that it updates."""
        outputs = [x for _, x in returned_items(result) if torch.is_tensor(x)]
        finals = [*arrays, *self.state_now(tensors)] if self.written else []
        outputs += [self.as_input(at, finals[at], tensors).clone() for at in self.written]
        if not outputs:
            raise TypeError(f"the kernel returned {type(result).__name__}, which holds no tensor")
        return outputs

    @contextmanager
    def _called(
        self, tensors: Sequence[Tensor], attrs: Mapping[str, Any]
    ) -> Iterator[tuple[list[Tensor], list[Tensor]]]:
        """The tensors that gradients are taken for, and the outputs. The harness's own keep their values."""
        own = tensors_of(self.function)
        held = self.held(own, tensors)
        leaves = [x.detach().requires_grad_(at in self.wrt) for at, x in enumerate(tensors[: self.count])]
        leaves += self.state_now(tensors)
        arrays = [_writable(x) if at in self.written else x for at, x in enumerate(leaves[: self.count])]
        positional, keywords = self.arguments.filled(arrays)
        with holding({own[name]: x for name, x in held.items()}):
            yield leaves, self.outputs_of(self.function(*positional, **keywords, **attrs), arrays, tensors)
            for at, holders in enumerate(self.state, self.count):
                for name in (holder.name for holder in holders if at not in self.written):
                    if not _is_same(own[name], held[name]):
                        raise RuntimeError(f"the kernel changed its {name}, and the reference does not")
        for at in (at for at in self.written if at < self.count):
            _require_intact_surroundings(arrays[at])

    def _other_state(self, own: Mapping[str, Tensor], tensors: Sequence[Tensor]) -> dict[str, Tensor]:
        state = dict(self.given_state)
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
