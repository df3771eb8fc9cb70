"""Operators on a graph, which is a csr matrix of edge ids."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opconform import Csr, OperatorError
from opconform_cupy.operators.indexing import take_csr_rows
from opconform_cupy.operators.registry import forward, kernels, rebound
from opconform_cupy.primitives.declarations import FLOATS, declare
from opconform_cupy.primitives.destination import Destination
from opconform_cupy.primitives.layout import Tensor, contiguous
from opconform_cupy.primitives.patterns import empty_csr
from opconform_cupy.primitives.positions import Mode, new_marks, resolved, slots_of
from opconform_cupy.runtime.gpu import Gpu
from opconform_cupy.runtime.parameters import Array

_FIND_EDGES = declare("graph.cu", "find_edges", (*FLOATS, "int32", "int64", "int8"))
_FILL_ONES = declare("graph.cu", "fill_ones")
_FIND_DISORDER = declare("graph.cu", "find_disorder")
_MARK_FOUND = declare("graph.cu", "mark_found")
_FILL_SUBGRAPH = declare("graph.cu", "fill_subgraph")


@forward("edge_id", "csr", "dense", "dense")
def edge_id(gpu: Gpu, to: Destination, data: Csr, u: Array, v: Array) -> Array:
    rows = resolved(gpu, u, data.shape[0], Mode.RAISE_AFTER_TRUNCATION)
    columns = resolved(gpu, v, data.shape[1], Mode.RAISE_AFTER_TRUNCATION)
    data, out = contiguous(gpu, data), to.open(u.shape, data.dtype)
    gpu.launch_over(out.size, _FIND_EDGES[out.dtype], out, to.adds, data.data, data, rows, columns, out.size)
    return to.close(out)


@forward("dgl_adjacency", "csr")
def dgl_adjacency(gpu: Gpu, to: Destination, data: Csr) -> Csr:
    ones = gpu.empty(data.data.size, np.float32)
    gpu.launch_over(ones.size, _FILL_ONES, ones, ones.size)
    return replace(data, data=ones)


@kernels.kernel("dgl_subgraph", "csr", "dense...")
def dgl_subgraph(
    gpu: Gpu,
    graph: Csr,
    *vertices: Array,
    num_args: int,
    return_mapping: bool,
    out: Any = None,
    req: Sequence[str],
) -> tuple[Tensor, ...]:
    graph, results = contiguous(gpu, graph), list(out or [None] * len(req))
    pairs = [_induced(gpu, graph, contiguous(gpu, listed), return_mapping) for listed in vertices]
    for at, result in enumerate(pair[side] for side in (0, 1) for pair in pairs):
        if req[at] != "null":
            results[at] = rebound(results[at], result)
    return tuple(results)


def _require_increasing(gpu: Gpu, vertices: Array) -> None:
    found = gpu.zeros(1, np.int64)
    gpu.launch_over(vertices.size, _FIND_DISORDER, found, vertices, vertices.size)
    if gpu.last(found):
        raise OperatorError("the vertices are not in increasing order")


def _induced(gpu: Gpu, graph: Csr, vertices: Array, with_mapping: bool) -> tuple[Csr, Csr | None]:
    """The subgraph, and its mapping."""
    _require_increasing(gpu, vertices)
    rows = take_csr_rows(gpu, Destination(gpu), graph, vertices, axis=0, mode="raise")
    slots, marks = slots_of(gpu, rows.indices, vertices), new_marks(gpu, rows.data.size)
    gpu.launch_over(slots.size, _MARK_FOUND, marks, slots, slots.size)
    starts = gpu.cumsum(marks)
    subgraph = empty_csr(gpu, (vertices.size, vertices.size), gpu.last(starts), graph.dtype)
    ids = gpu.empty(subgraph.data.size, graph.dtype) if with_mapping else None
    threads = max(slots.size, vertices.size + 1)
    gpu.launch_over(threads, _FILL_SUBGRAPH, subgraph.data, ids, subgraph, rows.data, rows, slots, starts)
    return subgraph, replace(subgraph, data=ids) if with_mapping else None
