"""Which inputs of a graph are positions, and in how long an axis."""

from collections.abc import Iterator

from opconform.aten.graph import INPUT, MOVES, Graph, Node, Value, upstream

_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")


def indexed_lengths(graph: Graph) -> dict[int, int]:
    """By input, the length of the shortest axis that its own values index."""
    lengths: dict[int, int] = {}
    for node in graph.nodes:
        for indices, length in _indexings(node):
            for position in _sources(indices):
                lengths[position] = min(length, lengths.get(position, length))
    return lengths


def compared_inputs(graph: Graph) -> set[int]:
    """The integer inputs that are compared with something, as one with a sentinel such as −100 is."""
    operands = (value for node in graph.nodes if node.name in _COMPARISONS for value in node.operands)
    return {position for value in operands for position in _sources(value)}


def _indexings(node: Node) -> Iterator[tuple[Value, int]]:
    if not node.args or not isinstance(node.args[0], Value) or not (shape := node.args[0].result.shape):
        return
    if node.name in ("gather", "index_select", "scatter", "scatter_add", "scatter_reduce"):
        yield node.args[2], shape[node.args[1]]
    elif node.name in ("embedding", "_embedding_bag", "_embedding_bag_forward_only"):
        yield node.args[1], shape[0]
    elif node.name in ("index", "_unsafe_index", "index_put", "index_add_at"):
        yield from ((at, length) for at, length in zip(node.args[1], shape, strict=False) if at)


def _sources(value: Value) -> list[int]:
    def keeps_values(node: Node) -> bool:
        return node.name in (*MOVES, "_to_copy", "where", "cat", "constant_pad_nd") and _is_integer(node)

    return [
        node.args[0] for node in upstream([value], keeps_values) if node.op == INPUT and _is_integer(node)
    ]


def _is_integer(node: Node) -> bool:
    return "int" in Value(node).result.dtype
