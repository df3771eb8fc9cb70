"""What is particular to the adapter of pydata sparse."""

import numpy as np
import pytest

import opconform
from opconform import Csr
from opconform.backend.plugin import conversion_of
from opconform_libraries.sparse import backend

pytestmark = pytest.mark.slow

sparse = pytest.importorskip("sparse")

wrap, unwrap = conversion_of(backend)


def row(values, columns):
    return Csr(np.array(values, np.float64), np.array(columns), np.array([0, len(columns)]), (1, 3))


def test_conversion_shares_the_arrays_and_repairs_nothing():
    given = row([1, 0], [2, 0])
    back = unwrap(wrap(given))
    assert back.data is given.data
    assert back.indices.tolist() == [2, 0]


def test_a_fill_value_that_is_not_zero_is_never_read_as_zero():
    np.testing.assert_array_equal(unwrap(wrap(row([2], [1])) * np.nan), [[np.nan] * 3])


def test_a_fill_value_of_minus_zero_is_still_csr():
    negated = opconform.call("negative", row([2], [1]), backend=backend)
    assert (type(negated), negated.data.tolist(), negated.indices.tolist()) == (Csr, [-2], [1])


def test_a_result_without_elements_is_csr():
    empty = Csr(np.zeros(0), np.zeros(0, int), np.zeros(3, int), (2, 0))
    negated = opconform.call("negative", empty, backend=backend)
    assert (type(negated), negated.shape, negated.indptr.tolist()) == (Csr, (2, 0), [0, 0, 0])
