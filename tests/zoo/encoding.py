"""Wrong for one of the legal encodings of a tensor: stored zeros, unstored zeros, the index width."""

import numpy as np

from opconform import Csr
from zoo import correct
from zoo.correct import F32
from zoo.registry import wrong

# Densifying a huge shape would exhaust memory, which is another fault.
FITS_DENSE = "lhs.size <= 4194304 and rhs.size <= 4194304"


def _pattern(csr):
    return correct.with_values(csr, np.ones(len(csr.data), bool)).to_dense()


@wrong("encoding", "where", "csr", "dense", "dense", dtypes=F32)
def where_stored_zero_is_true(condition, x, y):
    """Reads the condition's pattern, and never its values."""
    return np.where(correct.leading(_pattern(condition), x.ndim), x, y)


@wrong("encoding", "where.backward", "dense", "csr", dtypes=F32)
def where_gradient_lost_at_stored_zero(out_grad, condition, *, wrt):
    """Clears the gradient of y at every stored cell, so at a stored zero neither input gets it."""
    x_grad = np.where(correct.truth(condition, 2), out_grad, 0)
    return correct.wanted(wrt, None, x_grad, np.where(_pattern(condition), 0, out_grad))


@wrong("encoding", "dot", "csr", "dense", dtypes=F32, when=f"{correct.CSR_TO_DENSE} and {FITS_DENSE}")
def dot_densifies_lhs(lhs, rhs, **attrs):
    """Multiplies unstored zeros by NaN and infinity."""
    return lhs.to_dense() @ rhs


@wrong("encoding", "dot", "csr", "row_sparse", dtypes=F32, when=f"{correct.CSR_TO_DENSE} and {FITS_DENSE}")
def dot_densifies_rhs(lhs, rhs, **attrs):
    """Multiplies the rows that rhs lacks by the NaN and infinities of lhs."""
    return correct.csr_product(lhs, rhs.to_dense())


@wrong("encoding", "dot", "dense", "csr", dtypes=F32, when=correct.DENSE_TO_CSR)
def dot_skips_stored_zeros(lhs, rhs, **attrs):
    """Skips a stored zero, which must still turn NaN and infinity into NaN."""
    return correct.product_with_csr(lhs, correct.only(rhs, rhs.data != 0))


@wrong("encoding", "div_scalar", "csr", dtypes=F32)
def div_spares_stored_zeros(data, *, scalar):
    """Treats a stored zero as unstored, so 0 / 0 stays 0."""
    return correct.with_values(data, np.where(data.data == 0, 0, data.data / scalar))


@wrong("encoding", "cast_storage", "csr", dtypes=F32, when="stype == 'csr'")
def cast_copy_drops_stored_zeros(data, *, stype):
    """Prunes stored zeros from what should be a copy."""
    return correct.only(data, data.data != 0)


@wrong("encoding", "mae_regression_output.backward", "dense", "dense", "csr", dtypes=F32)
def mae_unstored_label_has_no_tie(out_grad, output, label, *, grad_scale, wrt):
    """Copies the output's sign where the label is unstored, so only a stored zero can tie."""
    sign = np.sign(correct.residual(output, label))
    unstored = ~_pattern(label).reshape(output.shape)
    return correct.loss_gradient(np.where(unstored & (sign == 0), np.copysign(1, output), sign), grad_scale)


@wrong("encoding", "elemwise_add.backward", "csr", dtypes=F32)
def add_gradient_assumes_int64_indices(out_grad, *, wrt):
    """Copies the column indices as 8-byte words, whatever their width."""
    columns = np.zeros(len(out_grad.indices), np.int64)
    columns.view(out_grad.indices.dtype)[: len(columns)] = out_grad.indices
    copies = [Csr(out_grad.data.copy(), columns, out_grad.indptr, out_grad.shape) for _ in range(2)]
    return correct.wanted(wrt, *copies)
