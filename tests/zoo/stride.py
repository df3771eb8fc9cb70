"""Kernels that claim strided views, and read or write them as if they were contiguous."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from opconform import Csr
from zoo import correct
from zoo.correct import F32
from zoo.registry import wrong


def _from_lowest_address(array):
    return array[(*(slice(None, None, -1 if step < 0 else 1) for step in array.strides), ...)]


def _as_packed(array):
    """What a kernel sees when it has only the address of the buffer."""
    if array.flags.c_contiguous or 0 in array.strides:  # A broadcast view's buffer is too short to misread.
        return array
    return as_strided(_from_lowest_address(array), (array.size,), (array.itemsize,)).reshape(array.shape)


@wrong("stride", "mul_scalar", "dense", dtypes=F32)
def mul_reads_in_memory_order(data, *, scalar):
    """Reads a transposed view in memory order, and writes in C order."""
    return (data.ravel(order="K") * scalar).reshape(data.shape)


@wrong("stride", "where", "dense", "dense", "dense", dtypes=F32)
def where_drops_sign_of_stride(condition, x, y):
    """Reads a reversed y forward."""
    return np.where(correct.truth(condition, x.ndim), x, _from_lowest_address(y))


@wrong("stride", "take", "dense", "dense", dtypes=F32)
def take_assumes_packed_indices(a, indices, *, axis, mode):
    """Honours the strides of the values, but not those of the indices."""
    return correct.gather(a, _as_packed(indices), axis, mode)


@wrong("stride", "div_scalar", "csr", dtypes=F32)
def div_assumes_packed_values(data, *, scalar):
    """Assumes that the values of a csr tensor are contiguous."""
    return correct.with_values(data, _as_packed(data.data) / scalar)


@wrong("stride", "mul_scalar.backward", "csr", dtypes=F32)
def mul_gradient_assumes_packed_columns(out_grad, *, scalar, wrt):
    """Assumes that the column indices of a csr tensor are contiguous."""
    return (
        Csr(out_grad.data * scalar, _as_packed(out_grad.indices).copy(), out_grad.indptr, out_grad.shape),
    )


@wrong("stride", "elemwise_add", "dense", "dense", dtypes=F32)
def add_writes_to_flattened_copy(lhs, rhs, *, out, req):
    """Writes through `out.ravel()`, which is a copy when `out` is strided."""
    if out is None:
        return correct.deliver(lhs + rhs, out, req)
    correct.deliver(np.ravel(lhs + rhs), out.ravel(), req)
    return out


@wrong("stride", "dot", "csr", "dense", dtypes=F32, when=correct.CSR_TO_DENSE)
def dot_checks_only_inner_stride(lhs, rhs, **attrs):
    """Takes rhs as packed when each row is, though there may be gaps between the rows."""
    return correct.csr_product(lhs, _as_packed(rhs) if rhs.strides[1] == rhs.itemsize else rhs)


@wrong("stride", "linear_regression_output.backward", "dense", "dense", "dense", dtypes=F32)
def linear_tests_only_output_layout(out_grad, output, label, *, grad_scale, wrt):
    """Takes the flat path when the output is contiguous, whatever the label is."""
    label = _as_packed(label) if output.flags.c_contiguous else label
    return correct.loss_gradient(correct.residual(output, label), grad_scale)


@wrong("stride", "sum", "dense", dtypes=F32)
def sum_accepts_either_contiguity(data, **attrs):
    """Takes a Fortran-contiguous input for a C-contiguous one."""
    terms, shape = correct.summands(_as_packed(data) if data.flags.f_contiguous else data, **attrs)
    return terms.sum(axis=1).reshape(shape)
