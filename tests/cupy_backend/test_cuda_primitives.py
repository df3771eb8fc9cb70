"""Paths that the checker's cases seldom reach."""

import numpy as np
import pytest

import opconform
from opconform import Csr
from opconform_cupy import Gpu
from opconform_cupy.primitives.layout import contiguous, permuted


def test_a_view_with_more_axes_than_the_copy_kernel_takes(gpu: Gpu) -> None:
    array = np.arange(2**10, dtype=np.int32).reshape((2,) * 10)
    view = permuted(gpu.upload(array), range(9, -1, -1))
    np.testing.assert_array_equal(gpu.download(contiguous(gpu, view)), array.T)


@pytest.mark.usefixtures("gpu")
def test_atomic_sums_keep_subnormals() -> None:
    terms, table = np.full((3, 4), 2.0**-149, np.float32), np.zeros((2, 4), np.float32)
    total, _ = opconform.grad("take", table, np.ones(3, np.int64), out_grad=terms, backend="cupy-emulated")
    assert (total == [[0], [3 * 2.0**-149]]).all()


@pytest.mark.usefixtures("gpu")
def test_row_sums_with_one_long_row_among_empty_ones() -> None:
    lengths = np.zeros(5000, np.int64)
    lengths[[1, 2, 3000, 4999]] = 1, 20_000, 33, 2
    indices = np.concatenate([np.arange(length) for length in lengths])
    csr = Csr(np.ones(len(indices), np.float32), indices, np.append(0, lengths.cumsum()), (5000, 2**33))
    np.testing.assert_array_equal(opconform.call("sum", csr, axis=1, backend="cupy-emulated"), lengths)
