"""What is particular to the scipy adapter."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import csr_array

import opconform
from opconform import Csr, Unavailable
from opconform.backend.plugin import conversion_of
from opconform_libraries.numpy_like import require
from opconform_libraries.scipy import backend

wrap, unwrap = conversion_of(backend)


def test_a_small_view_of_a_large_buffer_is_shared():
    given = Csr(np.ones(100)[:2], np.arange(100)[:2], np.array([0, 2]), (1, 3))
    back = unwrap(wrap(given))
    assert np.shares_memory(back.data, given.data)
    assert np.shares_memory(back.indices, given.indices)


def test_an_unsorted_result_with_duplicates_and_zeros_is_not_repaired():
    back = unwrap(csr_array(([1.0, 0.0, 3.0], [2, 0, 2], [0, 3]), shape=(1, 3)))
    assert (back.data.tolist(), back.indices.tolist()) == ([1, 0, 3], [2, 0, 2])


@pytest.mark.parametrize(
    ("mode", "indices"), [("clip", [-5, 9, 2]), ("wrap", [-3, 5, 2]), ("raise", [0, 2, 2])]
)
def test_the_gradient_of_take_adds_repeated_rows(mode, indices):
    a, out_grad = np.zeros((3, 2)), np.arange(6.0).reshape(3, 2)
    gradient, _ = opconform.grad("take", a, np.array(indices), mode=mode, out_grad=out_grad, backend=backend)
    assert gradient.tolist() == [[0, 1], [0, 0], [6, 8]]


def test_an_index_out_of_range_never_reaches_the_unchecked_selection_matrix():
    with pytest.raises(IndexError):
        opconform.grad(
            "take", np.zeros((3, 2)), np.array([3]), mode="raise", out_grad=np.ones((1, 2)), backend=backend
        )


def test_a_missing_library_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "sparse", None)
    with pytest.raises(Unavailable, match="pip install sparse"):
        require("sparse")


def test_listing_the_backends_imports_neither_library():
    imports = "import sys, opconform_libraries.scipy, opconform_libraries.sparse; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", imports], capture_output=True, text=True, check=True
    ).stdout
    assert not {"scipy", "sparse", "numba"} & set(modules.split())
