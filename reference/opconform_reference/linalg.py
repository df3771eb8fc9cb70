"""dot."""

import math
from itertools import pairwise

import numpy as np

from opconform import Csr, RowSparse, bilinear
from opconform_reference.sparse import Array, Tensor, cells_of, distinct, is_sparse, row_starts, spread

_PRODUCTS_AT_ONCE = 1 << 18


def dot(
    lhs: Tensor, rhs: Tensor, *, transpose_a: bool, transpose_b: bool, forward_stype: str | None
) -> Tensor:
    may_be_sparse = forward_stype != "dense" and Csr in (type(lhs), type(rhs))
    if is_sparse(lhs):
        product = _sparse_dot(lhs, rhs, transpose_a)
        return product if may_be_sparse and transpose_a else product.to_dense()
    if is_sparse(rhs):
        columns = _sparse_dot(rhs, lhs.T, not transpose_b)
        return _transposed(columns) if may_be_sparse and not transpose_b else columns.to_dense().T
    product = _as_matrix(lhs, transpose_a) @ _as_matrix(rhs, not transpose_b).T
    kept = (*_free_axes(lhs, transpose_a), *_free_axes(rhs, not transpose_b))
    return product.reshape(kept or (1,))


def dot_backward(
    out_grad: Array, lhs: Array, rhs: Array, *, transpose_a: bool, transpose_b: bool
) -> tuple[Array, Array]:
    left, right = _as_matrix(lhs, transpose_a), _as_matrix(rhs, not transpose_b)
    gradient = out_grad.reshape(len(left), len(right))
    lhs_grad, rhs_grad = gradient @ right, gradient.T @ left
    return (
        (lhs_grad.T if transpose_a else lhs_grad).reshape(lhs.shape),
        (rhs_grad if transpose_b else rhs_grad.T).reshape(rhs.shape),
    )


def dot_backward_rhs(out_grad: Tensor, lhs: Csr, rhs: Tensor, *, transpose_a: bool) -> tuple[None, Tensor]:
    return None, dot(lhs, out_grad, transpose_a=not transpose_a, transpose_b=False, forward_stype=None)


def dot_backward_lhs(out_grad: Array, lhs: Array, rhs: Csr, *, transpose_b: bool) -> tuple[Array, None]:
    return dot(out_grad, rhs, transpose_a=False, transpose_b=not transpose_b, forward_stype="dense"), None


def _free_axes(operand: Array, contract_first: bool) -> tuple[int, ...]:
    return tuple(operand.shape[1:] if contract_first else operand.shape[:-1])


def _as_matrix(operand: Array, contract_first: bool) -> Array:
    """With the contracted axis last, and the others flattened."""
    free = math.prod(_free_axes(operand, contract_first))
    if contract_first:
        return operand.reshape(operand.shape[0], free).T
    return operand.reshape(free, operand.shape[-1])


def _sparse_dot(matrix: Tensor, other: Tensor, transpose: bool) -> RowSparse:
    """`matrix @ other` or `matrix.T @ other`, with a row wherever `matrix` stores a value for it."""
    values, *places = cells_of(matrix)
    targets, sources = places[::-1] if transpose else places
    rows = distinct(targets)
    entries = np.argsort(targets, kind="stable")
    if isinstance(other, RowSparse):
        entries = entries[np.isin(sources[entries], other.indices)]
        sources = np.searchsorted(other.indices, sources)
    table = other.data if isinstance(other, RowSparse) else other
    met, counts = np.unique(targets[entries], return_counts=True)
    starts, picks = row_starts(counts), sources[entries]
    sums = bilinear(
        lambda a, b: _weighted_sums(a, b, picks, starts), values[entries], table, terms=counts[:, None]
    )
    shape = (matrix.shape[transpose], other.shape[1])
    return RowSparse(spread(sums, np.searchsorted(rows, met), len(rows)), rows, shape)


def _weighted_sums(weights: Array, table: Array, picks: Array, starts: Array) -> Array:
    """Row `i` is the sum of `weights[j] * table[picks[j]]` over `j` from `starts[i]` to `starts[i + 1]`."""
    sums = np.empty((len(starts) - 1, table.shape[1]), table.dtype)
    step = max(_PRODUCTS_AT_ONCE // max(table.shape[1], 1), 1)
    edges = np.unique(np.searchsorted(starts, [*range(0, starts[-1], step), starts[-1]]))
    for first, last in pairwise(edges):
        entries = slice(starts[first], starts[last])
        products = weights[entries, None] * table[picks[entries]]
        sums[first:last] = np.add.reduceat(products, starts[first:last] - starts[first])
    return sums


def _transposed(columns: RowSparse) -> Csr:
    stored, height = columns.data.shape
    indptr = np.arange(height + 1) * stored
    return Csr(columns.data.T.reshape(-1), np.tile(columns.indices, height), indptr, columns.shape[::-1])
