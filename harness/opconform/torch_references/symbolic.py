"""Tensors that hold no values, only the graph that would compute them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch

from opconform.aten import Graph, Node, Run, Value
from opconform.aten.graph import Result
from opconform.devices.torch_arrays import TorchCpu
from opconform.tensors.containers import Array, Shape
from opconform.tensors.dtypes import cast, dtype_named

Tensor = Any
Operator = Any
ON_META = {"device": torch.device("meta"), "pin_memory": False}
_HOST = TorchCpu()


class Layout(NamedTuple):
    shape: Shape
    strides: tuple[int, ...]
    offset: int


def each(change: Callable[[Any], Any], given: Any) -> Any:
    """Change each of an operator's arguments or results. A list becomes a tuple."""
    if isinstance(given, list | tuple) and not isinstance(given, Value):
        return tuple(each(change, item) for item in given)
    return (
        {key: each(change, item) for key, item in given.items()} if isinstance(given, dict) else change(given)
    )


def layout_of(tensor: Tensor) -> Layout:
    return Layout(tuple(tensor.shape), tensor.stride(), tensor.storage_offset())


def torch_dtype_name(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def result_of(tensor: Tensor) -> Result:
    return Result(tuple(tensor.shape), torch_dtype_name(tensor.dtype))


def tensor_of(values: Array, dtype: str) -> Tensor:
    return _HOST.upload(cast(values, dtype_named(dtype)))


def _axes_in_memory(layout: Layout) -> tuple[int, ...] | None:
    """From the outermost to the innermost. None if the elements leave gaps or overlap."""
    order = sorted(range(len(layout.shape)), key=lambda axis: -layout.strides[axis])
    lengths = [layout.shape[axis] for axis in order]
    is_dense = all(
        lengths[at] == 1 or layout.strides[axis] == math.prod(lengths[at + 1 :])
        for at, axis in enumerate(order)
    )
    return tuple(order) if (is_dense and not layout.offset) or 0 in lengths else None


@dataclass(eq=False)
class Memory:
    """What a tensor and its views share. A write gives it a new content, so the graph itself has none."""

    size: int
    dtype: str
    views: dict[Layout, Value] = field(default_factory=dict)
    """What is known of its content now."""
    flat: Value | None = None
    writes: int = 0

    def read(self, layout: Layout) -> Value:
        if layout not in self.views:
            self.views[layout] = self._step("viewed", (self._flat(), *layout), layout.shape)
        return self.views[layout]

    def write(self, layout: Layout, value: Value) -> None:
        is_whole = math.prod(layout.shape) == self.size and _axes_in_memory(layout) is not None
        arguments = () if is_whole else (self._flat(), value, layout.strides, layout.offset)
        self.flat = None if is_whole else self._step("written", arguments, (self.size,))
        self.views = {layout: value}
        self.writes += 1

    def _flat(self) -> Value:
        if self.flat is None and self.views:
            layout, value = next(iter(self.views.items()))
            self.flat = self._step("flattened", (value, _axes_in_memory(layout)), (self.size,))
        return self.flat or self._step("empty", (), (self.size,))

    def _step(self, op: str, arguments: tuple[Any, ...], shape: Shape) -> Value:
        return Value(Node(op, arguments, {}, (Result(shape, self.dtype),)))


class Symbolic(torch.Tensor):  # type: ignore[misc]
    """To the reference it is a tensor on the CPU. Its twin on the meta device gives each result's layout."""

    twin: Tensor
    memory: Memory
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def viewing(twin: Tensor, memory: Memory) -> "Symbolic":
        shape, strides, offset = layout_of(twin)
        # A view that is made in inference mode must still be able to share its base's version.
        with torch.inference_mode(False):
            made: Symbolic = torch.Tensor._make_wrapper_subclass(
                Symbolic, shape, strides, offset, dtype=twin.dtype, device="cpu"
            )
        made.twin, made.memory = twin, memory
        return made

    @staticmethod
    def holding(twin: Tensor, value: Value) -> "Symbolic":
        memory = Memory(twin.untyped_storage().nbytes() // twin.element_size(), torch_dtype_name(twin.dtype))
        memory.write(layout_of(twin), value)
        memory.writes = 0
        return Symbolic.viewing(twin, memory)

    @property
    def value(self) -> Value:
        return self.memory.read(layout_of(self.twin))

    def tolist(self) -> Any:
        return [row.tolist() for row in self] if self.ndim else self.item()

    def numpy(self, *, force: bool = False) -> Any:
        raise TypeError(
            "a traced tensor has no NumPy array. Write the reference in torch alone, or in NumPy alone"
        )

    def __repr__(self, *, tensor_contents: Any = None) -> str:
        return f"tensor(…, size={tuple(self.shape)}, dtype={self.dtype})"

    def materialized(self) -> Tensor:
        """A reference may cache a table while it is traced. Whoever meets that later gets its values."""
        graph = Graph.of([self.value])
        if graph.inputs:
            raise RuntimeError(
                "the reference kept a tensor from a call that opconform traced, which has no values"
            )
        return tensor_of(np.asarray(Run(()).outputs(graph)[0]), self.memory.dtype)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.materialized().__reduce_ex__(protocol)

    @classmethod
    def __torch_dispatch__(cls, op: Any, types: Any, args: Sequence[Any] = (), options: Any = None) -> Any:
        """Reached only outside a trace."""
        args, options = torch.utils._pytree.tree_map_only(cls, cls.materialized, (args, options or {}))
        return op(*args, **options)
