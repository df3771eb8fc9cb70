"""Recording the ATen operators that a torch function calls, as a graph that the interpreter can run."""

import linecache
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch._decomp import decomposition_table
from torch.utils._python_dispatch import TorchDispatchMode

from opconform.aten import Graph, Node, Run, Value, rule_for
from opconform.aten.graph import CONSTANT, RANDOM, Source
from opconform.aten.interpreter import unfollowed
from opconform.aten.numbers import doubt, is_real
from opconform.definitions.estimates import plain
from opconform.devices.libraries import to_host
from opconform.torch_references.in_place import in_place
from opconform.torch_references.rewrites import REWRITES
from opconform.torch_references.symbolic import (
    ON_META,
    Operator,
    Symbolic,
    Tensor,
    each,
    layout_of,
    result_of,
    tensor_of,
    torch_dtype_name,
)
from opconform.tracing import NoRule

Constants = dict[int, tuple[Tensor, int, Value]]
"""By the identity of a tensor that the reference holds: the tensor, its version, and its node."""

_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_LIBRARIES = (str(Path(torch.__file__).parent) + "/", str(Path(__file__).parents[1]) + "/")
_UNMARKED_VIEWS = ("_unsafe_view", "unsafe_split", "unsafe_split_with_sizes")
_READING = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


@cache
def _full_name(op: Operator) -> str:
    return str(op).removeprefix("aten.").removesuffix(".default")


@cache
def _is_composite(op: Operator) -> bool:
    return bool(torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), _COMPOSITE))


def _bound(op: Operator, args: Sequence[Any], options: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """Every argument, with the schema's defaults."""
    rest = op._schema.arguments[len(args) :]
    given = {one.name: options.get(one.name, one.default_value) for one in rest}
    return [*args, *(given.pop(one.name) for one in rest if not one.kwarg_only)], given


def _line() -> str:
    """The innermost line that is the user's own."""
    frame = sys._getframe(1)
    while frame.f_code.co_filename.startswith(_LIBRARIES) and frame.f_back:
        frame = frame.f_back
    path, number = frame.f_code.co_filename, frame.f_lineno
    return f"at {path}:{number}: {linecache.getline(path, number).strip()}".removesuffix(": ")


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    """What the reference asks about its tensors' values is worked out by `run`, which has the inputs."""

    def __init__(self, constants: Constants, run: Run) -> None:
        super().__init__()
        self._constants, self._run = constants, run
        self._held: dict[int, Symbolic] = {}
        self.read_inputs: set[int] = set()
        """The inputs whose values have steered the trace."""
        self._fresh: set[int] = set()
        self._source: Source | None = None
        self._lines: dict[int, str] = {}
        self._decomposing: list[tuple[Operator, Any]] = []

    def __torch_dispatch__(self, op: Operator, types: Any, args: Any = (), options: Any = None) -> Any:
        outer, self._source = self._source, self._source or self._source_of(op)
        try:
            result = self.call(op, *args, **(options or {}))
            return list(result) if isinstance(result, tuple) and len(op._schema.returns) == 1 else result
        finally:
            self._source = outer

    def _source_of(self, op: Operator) -> Source:
        name, derivative = str(op.overloadpacket), torch._C._current_autograd_node()
        if derivative is None or torch.is_grad_enabled():
            line = _line()
            self._lines.setdefault(torch._C._autograd._get_sequence_nr() - 1, line)
            return Source(name, line)
        if isinstance(derivative, torch.autograd.function.BackwardCFunction):
            return Source(name, _line())
        line = self._lines.get(derivative._sequence_nr(), "in the reference")
        return Source(name, f"for the gradient of what is computed {line}", derivative.name())

    @property
    def has_side_effects(self) -> bool:
        """Whether a tensor that outlives the call was written to."""
        return any(x.memory.writes and key not in self._fresh for key, x in self._held.items())

    def symbolic(self, given: Any) -> Any:
        """A tensor that the reference holds by itself becomes a constant."""
        if not isinstance(given, torch.Tensor) or isinstance(given, Symbolic):
            return given
        if id(given) not in self._held:
            version = 0 if given.is_inference() else given._version
            with torch.utils._python_dispatch._disable_current_modes():
                if self._constants.get(id(given), (None, None))[1] != version:
                    node = Node(CONSTANT, (to_host(given),), {}, (result_of(given),))
                    self._constants[id(given)] = given, version, Value(node)
                twin = torch.empty_like(given, device="meta")
            self._held[id(given)] = Symbolic.holding(twin, self._constants[id(given)][2])
        return self._held[id(given)]

    def call(self, op: Operator, *given: Any, **given_options: Any) -> Any:
        name = _full_name(op)
        if name == "lift_fresh":  # It marks what torch.tensor has just made.
            self._fresh.add(id(given[0]))
        if _is_composite(op):
            with self:
                return op._op_dk(_COMPOSITE, *given, **given_options)
        args, options = _bound(op, each(self.symbolic, given), each(self.symbolic, given_options))
        if (rewrite := REWRITES.get(name) or REWRITES.get(name.partition(".")[0])) and (
            rewritten := rewrite(self, op, *args, **options)
        ) is not NotImplemented:
            return rewritten
        if op._schema.is_mutable:
            return in_place(self, op, given, given_options)
        if torch.Tag.nondeterministic_seeded in op.tags:
            return self.record(RANDOM, args, {}, self.twins(op, args, options))
        if (op.is_view and name != "view.dtype") or name.partition(".")[0] in _UNMARKED_VIEWS:
            return each(lambda twin: Symbolic.viewing(twin, args[0].memory), self.twins(op, args, options))
        if rule_for(name) is None:
            if _READING & set(op.tags):
                return self._from_values(op, args, options)
            if (parts := self._decomposed(op, args, options)) is not NotImplemented:
                return parts
        return self.record(name, args, options, self.twins(op, args, options))

    def twins(self, op: Operator, args: Sequence[Any], options: dict[str, Any]) -> Any:
        """The results on the meta device."""
        args, options = each(lambda x: x.twin if isinstance(x, Symbolic) else x, (args, options))
        try:
            return op(*args, **options | {key: x for key, x in ON_META.items() if key in options})
        except Exception as error:
            is_known = rule_for(_full_name(op)) or op.is_view or op in decomposition_table
            if is_known and not isinstance(error, NotImplementedError):
                raise
            raise self.unfollowed(op) from None

    def unfollowed(self, op: Operator) -> NoRule:
        return unfollowed(Node(_full_name(op), (), {}, (), self._source or Source()))

    def record(self, name: str, args: Sequence[Any], options: dict[str, Any], twins: Any) -> Any:
        several = isinstance(twins, list | tuple)
        results = tuple(None if twin is None else result_of(twin) for twin in (twins if several else [twins]))
        if any(result and "complex" in result.dtype for result in results):
            name = f"complex {name}"
        node = Node(name, each(_as_data, args), each(_as_data, options), results, self._source or Source())
        made = [
            None if twin is None else Symbolic.holding(twin, Value(node, at))
            for at, twin in enumerate(twins if several else [twins])
        ]
        return tuple(made) if several else made[0]

    def write(self, target: Symbolic, source: Symbolic) -> None:
        fitted = (
            self.call(torch.ops.aten.copy.default, target, source)
            if result_of(source) != result_of(target)
            else source
        )
        target.memory.write(layout_of(target.twin), fitted.value)

    def _decomposed(self, op: Operator, args: Sequence[Any], options: dict[str, Any]) -> Any:
        """By torch's own definition of the operator in simpler ones."""
        define = decomposition_table.get(op) or getattr(op, "impl_aten", None)
        # A definition may come back to its operator with a simpler call, as `roll` does for each axis.
        call = op, each(lambda x: result_of(x) if isinstance(x, Symbolic) else x, args)
        if define is None or call in self._decomposing:
            return NotImplemented
        self._decomposing.append(call)
        try:
            with self:
                parts = define(*_as_lists(args), **{key: x for key, x in options.items() if x is not None})
        finally:
            self._decomposing.pop()
        shared = {x.memory for x in torch.utils._pytree.tree_leaves(args) if isinstance(x, Symbolic)}

        def own(part: Any) -> Any:
            is_shared = isinstance(part, Symbolic) and part.memory in shared
            return self.call(torch.ops.aten.clone.default, part) if is_shared else part

        return each(own, parts)

    def values_of(self, tensor: Symbolic) -> Tensor:
        """As a real tensor."""
        dtype, value = torch_dtype_name(tensor.dtype), tensor.value
        self.read_inputs |= (inputs := Graph.of([value]).inputs)
        run = self._run if inputs else Run(())
        (x,) = run.so_far([value])
        if is_real(dtype) and doubt(x).any():
            assert self._source is not None
            raise NoRule(
                "a rounded value that leaves torch", "Keep it in a tensor", f"It is read {self._source.line}"
            )
        return tensor_of(np.asarray(plain(x) if is_real(dtype) else run.numbers.decided(x, dtype)), dtype)

    def _from_values(self, op: Operator, args: Sequence[Any], options: dict[str, Any]) -> Any:
        """torch itself computes what depends on values that are exact: a count, a position, a number."""
        args, options = each(lambda x: self.values_of(x) if isinstance(x, Symbolic) else x, (args, options))

        def constant(result: Any) -> Any:
            if not isinstance(result, torch.Tensor):
                return result
            if result.is_floating_point():
                raise self.unfollowed(op)
            return self.record(CONSTANT, (to_host(result),), {}, torch.empty_like(result, device="meta"))

        return each(constant, op(*args, **options))


def _as_data(given: Any) -> Any:
    if isinstance(given, Symbolic):
        return given.value
    return torch_dtype_name(given) if type(given).__module__ == "torch" else given


def _as_lists(args: Sequence[Any]) -> list[Any]:
    return [list(x) if isinstance(x, tuple) else x for x in args]
