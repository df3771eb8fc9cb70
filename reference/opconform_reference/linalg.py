"""dot."""

import math

import numpy as np

from opconform import Csr, RowSparse, bilinear
from opconform_reference.sparse import Array, Tensor, cells_of, is_sparse, spread

_PRODUCTS_AT_ONCE = 1 << 16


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
    length = matrix.shape[transpose]
    if transpose or not isinstance(matrix, Csr):
        # NumPy sorts 16-bit keys in linear time.
        entries = np.argsort(targets.astype(np.min_scalar_type(length)), kind="stable")
        values, targets, sources = values[entries], targets[entries], sources[entries]
    starts, table = _run_starts(targets), other
    rows = targets[starts].astype(np.int64)
    if isinstance(other, RowSparse):
        met = np.flatnonzero(np.isin(sources, other.indices))
        values, targets, sources = values[met], targets[met], np.searchsorted(other.indices, sources[met])
        starts, table = _run_starts(targets), other.data
    counts = np.diff(starts, append=len(targets))
    sums = bilinear(
        lambda a, b: _weighted_sums(a, b, sources, starts, counts), values, table, terms=counts[:, None]
    )
    if len(starts) < len(rows):
        sums = spread(sums, np.searchsorted(rows, targets[starts]), len(rows))
    return RowSparse(sums, rows, (length, other.shape[1]))


def _run_starts(ordered: Array) -> Array:
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return np.flatnonzero(is_first)


def _weighted_sums(weights: Array, table: Array, picks: Array, starts: Array, counts: Array) -> Array:
    """Row `i` is the sum of `weights[j] * table[picks[j]]` for `counts[i]` values of `j` from `starts[i]`.

    Rows with equally many terms are summed together.
    """
    sums, table = np.empty((len(starts), table.shape[1]), table.dtype), np.ascontiguousarray(table)
    for count in np.unique(counts):
        alike = np.flatnonzero(counts == count)
        step = _PRODUCTS_AT_ONCE // (count * table.shape[1] + 1) + 1
        for first in range(0, len(alike), step):
            rows = alike[first : first + step]
            entries = starts[rows, None] + np.arange(count)
            sums[rows] = np.einsum("rj,rjc->rc", weights[entries], table.take(picks[entries], axis=0))
    return sums


def _transposed(columns: RowSparse) -> Csr:
    stored, height = columns.data.shape
    indptr = np.arange(height + 1) * stored
    return Csr(columns.data.T.reshape(-1), np.tile(columns.indices, height), indptr, columns.shape[::-1])
