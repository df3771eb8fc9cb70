"""Operators that select and move values, and those on graphs."""

from typing import Any

from mxnet import nd

from opconform_libraries.mxnet.calling import finished
from opconform_libraries.mxnet.gradients import Forward
from opconform_libraries.mxnet.registry import backward, both, claim, forward
from opconform_libraries.mxnet.tensors import NDArray


def _before_retain(out_grad: NDArray, indices: NDArray) -> Forward:
    return Forward([nd.sparse.zeros("row_sparse", out_grad.shape, dtype=out_grad.dtype), indices])


def _subgraphs(graph: NDArray, *vertices: NDArray, return_mapping: bool, num_args: Any) -> list[Any]:
    with finished():
        found = nd.contrib.dgl_subgraph(graph, *vertices, return_mapping=return_mapping)
    found = found if isinstance(found, list) else [found]
    return found if return_mapping else found + [None] * len(vertices)


both("where", nd.where, lambda out_grad, condition: Forward([condition, out_grad, out_grad]))
both("retain", nd.sparse.retain, _before_retain)
forward("take", nd.take, storage=["dense|csr dense"], serves_fallback=True)
backward("take", nd.take)
both("slice", nd.slice)
both("concat", nd.concat)

forward("edge_id", nd.contrib.edge_id)
forward("dgl_adjacency", nd.contrib.dgl_adjacency)
claim("dgl_subgraph", _subgraphs)
