"""concat and slice, and the subgraphs that indexing cuts out."""

import numpy as np
from scipy import sparse

from opconform_libraries.numpy_like import DENSE_NUMBERS, NUMBERS, Array
from opconform_libraries.numpy_like.idioms import Bounds, window
from opconform_libraries.scipy import backend


@backend.kernel("concat", "dense...", dtypes=DENSE_NUMBERS, requests=["write"])
def concat(*data: Array, dim: int, num_args: int | None, out: Array, req: str) -> Array:
    return np.concatenate(data, dim, out=out)


@backend.kernel("concat", "csr...", dtypes=NUMBERS)
def stack_rows(*data: Array, dim: int, num_args: int | None) -> Array:
    return sparse.vstack(data, format="csr")


@backend.kernel("slice", "dense", dtypes=DENSE_NUMBERS)
def slice_dense(data: Array, **bounds: Bounds) -> Array:
    return window(data, **bounds).copy()


@backend.kernel("dgl_adjacency", "csr")
def adjacency(data: Array) -> Array:
    return sparse.csr_array((np.ones(data.nnz, np.float32), data.indices, data.indptr), shape=data.shape)


@backend.kernel("dgl_subgraph", "csr", "dense...")
def subgraphs(
    graph: Array, *vertices: Array, return_mapping: bool, num_args: int | None
) -> tuple[Array, ...]:
    mappings = [graph[listed][:, listed] for listed in vertices]
    renumbered = [
        sparse.csr_array((np.arange(one.nnz), one.indices, one.indptr), shape=one.shape) for one in mappings
    ]
    return *renumbered, *(one if return_mapping else None for one in mappings)
