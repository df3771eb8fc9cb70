"""Tracing one call of a torch function, with its backward pass if that is asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from opconform.aten import Graph, Node, Run, Value, rule_for
from opconform.aten.graph import CONSTANT, INPUT, RANDOM, Result
from opconform.aten.interpreter import unfollowed
from opconform.aten.numbers import is_real
from opconform.errors import InputError
from opconform.tensors.dtypes import DTYPES
from opconform.testing.arguments import returned_items
from opconform.torch_references.recorder import Constants, Recorder
from opconform.torch_references.symbolic import Symbolic, Tensor, result_of
from opconform.tracing import NoRule

Call = Callable[[list[Tensor]], Any]
"""From the input tensors to what the reference returns. It may replace entries of the list that it gets."""


class RandomReference(InputError):
    """The reference draws random numbers, so no result can be judged against it."""


@dataclass(frozen=True, eq=False)
class Trace:
    """It is plain data, like its graphs."""

    returned: dict[str, Value]
    """Each tensor, by the subscripts that reach it."""
    others: tuple[str, ...]
    """The types of what else was returned."""
    finals: tuple[Value, ...]
    """What each input holds afterwards."""
    written: tuple[int, ...]
    """The inputs that the call writes to."""
    shared: frozenset[int]
    """The returned tensors that share memory with an input, or with another that is returned."""
    has_side_effects: bool
    """Whether the call writes to a tensor that is no input."""
    differentiable: tuple[bool, ...]
    """For each output, whether a gradient flows back from it."""
    gradients: dict[int, Value]
    """By input, if the backward pass was traced."""
    read_inputs: frozenset[int]
    """The inputs for whose other values it might be another trace."""
    _graphs: dict[tuple[Value, ...], Graph] = field(default_factory=dict)

    def forward(self, written: Sequence[int]) -> Graph:
        """Its outputs are the returned tensors, then what these inputs hold afterwards."""
        return self._graph((*self.returned.values(), *(self.finals[at] for at in written)))

    def backward(self, wrt: Sequence[int]) -> Graph:
        return self._graph(tuple(self.gradients[at] for at in wrt))

    def _graph(self, outputs: tuple[Value, ...]) -> Graph:
        if outputs not in self._graphs:
            self._graphs[outputs] = Graph.of(outputs)
        return self._graphs[outputs]


def trace(
    call: Call,
    inputs: Sequence[Result],
    constants: Constants,
    run: Run,
    *,
    wrt: Sequence[int] = (),
    written: Sequence[int] = (),
    strides: Mapping[int, Sequence[int]] | None = None,
) -> Trace:
    """With `wrt`, the graph has further inputs: the gradients of the returned tensors and of `written`."""
    with _plain_paths():
        leaves = [
            _input(at, result, (strides or {}).get(at)).requires_grad_(at in wrt)
            for at, result in enumerate(inputs)
        ]
        own_inputs = {leaf.value.node for leaf in leaves}
        with Recorder(constants, run) as recorder, torch.set_grad_enabled(bool(wrt)):
            # A leaf that requires a gradient cannot be written to.
            tensors = [leaf.clone() if leaf.requires_grad else leaf for leaf in leaves]
            given = list(tensors)
            items = dict(returned_items(call(tensors)))
            returned = {path: recorder.symbolic(x) for path, x in items.items() if torch.is_tensor(x)}
            tensors = list(map(recorder.symbolic, tensors))
            outputs = [*returned.values(), *(tensors[at] for at in written)]
            memories = [x.memory for x in (*returned.values(), *tensors)]
            found = Trace(
                {path: x.value for path, x in returned.items()},
                tuple(type(x).__name__ for path, x in items.items() if path not in returned),
                tuple(x.value for x in tensors),
                tuple(at for at, x in enumerate(tensors) if x.memory.writes or x is not given[at]),
                frozenset(at for at, x in enumerate(returned.values()) if memories.count(x.memory) > 1),
                recorder.has_side_effects,
                tuple(x.requires_grad for x in outputs),
                _gradients(outputs, leaves, wrt, own_inputs) if wrt else {},
                frozenset(recorder.read_inputs),
            )
    _require_followed(found.backward(wrt) if wrt else found.forward(found.written), own_inputs)
    return found


def _input(position: int, result: Result, strides: Sequence[int] | None = None) -> Symbolic:
    with torch.utils._python_dispatch._disable_current_modes():
        twin = torch.empty(result.shape, dtype=getattr(torch, result.dtype), device="meta")
        twin = twin if strides is None else twin.new_empty_strided(result.shape, strides)
    return Symbolic.holding(twin, Value(Node(INPUT, (position,), {}, (result,))))


def _gradients(
    outputs: Sequence[Symbolic], leaves: Sequence[Symbolic], wrt: Sequence[int], own_inputs: set[Node]
) -> dict[int, Value]:
    pairs = [(x, _input(at, result_of(x))) for at, x in enumerate(outputs, len(leaves)) if x.requires_grad]
    if not pairs:
        raise InputError("no result of the reference has a gradient; pass backward=False")
    own_inputs.update(seed.value.node for _, seed in pairs)
    ends, seeds = zip(*pairs, strict=True)
    found = torch.autograd.grad(ends, [leaves[at] for at in wrt], seeds, allow_unused=True)
    return {
        at: (torch.zeros_like(leaves[at]) if x is None else x).value for at, x in zip(wrt, found, strict=True)
    }


def _require_followed(graph: Graph, own_inputs: set[Node]) -> None:
    for node in graph.nodes:
        if node.op == RANDOM:
            raise RandomReference(
                f"the reference is random, so no result can be judged: {node.source.called} is called "
                f"{node.source.line}\n  Put a module in eval mode, or give the random numbers as an input."
            )
        if node.op == INPUT and node not in own_inputs:
            raise InputError("the reference keeps a tensor from one call for the next; make that an input")
        if node.op not in (INPUT, CONSTANT) and rule_for(node.op) is None:
            raise unfollowed(node)
        for dtype in (
            one.dtype for one in node.results if one and is_real(one.dtype) and one.dtype not in DTYPES
        ):
            raise NoRule(f"a tensor of {dtype}", "Use another type", f"It is made {node.source.line}")


@contextmanager
def _plain_paths() -> Iterator[None]:
    """Without the fused operators that only some devices have, and whatever mode the caller is in.

    Attention stays in its inputs' type, since fused kernels round its weights and their gradients to that.
    """
    was_fast, was_narrow = (
        torch.backends.mha.get_fastpath_enabled(),
        torch.backends.cuda.fp16_bf16_reduction_math_sdp_allowed(),
    )
    had_mkldnn = torch.backends.mkldnn.enabled
    torch.backends.mha.set_fastpath_enabled(False)
    torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)
    torch.backends.mkldnn.enabled = False
    try:
        with torch.inference_mode(False), sdpa_kernel(SDPBackend.MATH):
            yield
    finally:
        torch.backends.mha.set_fastpath_enabled(was_fast)
        torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(was_narrow)
        torch.backends.mkldnn.enabled = had_mkldnn
