"""What a torch function does on tensors of given shapes and types, as plain data that can be pickled."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from opconform.tensors.containers import Shape

INPUT, CONSTANT, RANDOM = "input", "constant", "random"
MOVES = ("flattened", "viewed", "clone")
"""The operators that stand for torch's views and copies."""
_SOFTMAXES = ("_softmax", "_safe_softmax", "logsumexp")
_numbers = count()


class Result(NamedTuple):
    shape: Shape
    dtype: str


@dataclass(frozen=True)
class Source:
    """Where in the reference a node comes from."""

    called: str = ""
    """The operator that torch was asked for, which may have been decomposed into many nodes."""
    line: str = ""
    gradient: str = ""
    """If one of torch's own derivatives made it: that one's name."""


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    op: str
    """ATen's name, with the overload unless it is the default, such as `add.Tensor`."""
    args: tuple[Any, ...]
    """In the order of the operator's schema, with its defaults. A tensor is a `Value`, a list a tuple."""
    options: dict[str, Any]
    results: tuple[Result | None, ...]
    source: Source = Source()
    number: int = field(default_factory=lambda: next(_numbers))

    @cached_property
    def operands(self) -> tuple["Value", ...]:
        return tuple(_values_in((*self.args, *self.options.values())))

    @property
    def name(self) -> str:
        return self.op.partition(".")[0]


class Value(NamedTuple):
    node: Node
    place: int = 0
    """Among the node's results."""

    @property
    def result(self) -> Result:
        result = self.node.results[self.place]
        assert result is not None
        return result


def _values_in(arguments: Iterable[Any]) -> Iterator[Value]:
    for argument in arguments:
        if isinstance(argument, Value):
            yield argument
        elif isinstance(argument, tuple):
            yield from _values_in(argument)


def upstream(values: Iterable[Value], passes: Callable[[Node], bool] = lambda _: True) -> set[Node]:
    """The nodes that these values come from. The search goes on only behind a node that it `passes`."""
    found, pending = set(), [value.node for value in values]
    while pending:
        if (node := pending.pop()) not in found:
            found.add(node)
            pending += [value.node for value in node.operands] if passes(node) else []
    return found


@dataclass(frozen=True, eq=False)
class Graph:
    nodes: tuple[Node, ...]
    """Those that the outputs need, each after its operands."""
    outputs: tuple[Value, ...]

    @staticmethod
    def of(outputs: Sequence[Value], known: Collection[Node] = ()) -> "Graph":
        """It leaves out the nodes that are `known`, and what only those need."""
        nodes = [node for node in upstream(outputs, lambda node: node not in known) if node not in known]
        return Graph(tuple(sorted(nodes, key=lambda node: node.number)), tuple(outputs))

    @cached_property
    def last_uses(self) -> dict[Value, Node | None]:
        """For each value that is used: the last node that does so, or None for an output."""
        uses: dict[Value, Node | None] = {value: node for node in self.nodes for value in node.operands}
        return uses | dict.fromkeys(self.outputs)

    @cached_property
    def inputs(self) -> set[int]:
        """The positions of the inputs that the outputs depend on."""
        return {node.args[0] for node in self.nodes if node.op == INPUT}

    @cached_property
    def behind_softmax(self) -> set[Node]:
        """The nodes that reach the outputs only through a softmax."""
        return set(self.nodes) - upstream(self.outputs, lambda node: node.name not in _SOFTMAXES)

    @cached_property
    def last_steps(self) -> set[Node]:
        """The nodes whose results are only moved on their way to the outputs."""
        operands = (value for node in self.nodes if node.op not in MOVES for value in node.operands)
        return set(self.nodes) - upstream(operands, lambda node: node.op in MOVES)
