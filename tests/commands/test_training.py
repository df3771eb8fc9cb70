"""Sparse kernels compose: the example trains a model with no fallback."""

import runpy
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import opconform
from opconform.calling import dispatch

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "logistic_regression.py"))
WIDTH = 20_000
BATCHES = EXAMPLE["synthetic_batches"](60, 128, WIDTH)

pytestmark = pytest.mark.filterwarnings("error::opconform.FallbackWarning")


def trained(backend):
    dispatch._local.cache_clear()  # Each dispatcher warns once.
    weight = np.zeros((WIDTH, 1), np.float32)
    return weight, list(EXAMPLE["train"](weight, BATCHES, backend))


@pytest.mark.parametrize("backend", ["reference", "numba"])
def test_the_loss_falls(backend):
    _, losses = trained(backend)
    assert losses[0] == pytest.approx(np.log(2))
    assert np.mean(losses[-10:]) < 0.8 * losses[0]


def test_numba_agrees_with_the_reference():
    (weight, losses), (wanted_weight, wanted_losses) = trained("numba"), trained("reference")
    np.testing.assert_allclose(losses, wanted_losses, rtol=1e-5)
    np.testing.assert_allclose(weight, wanted_weight, atol=1e-4)


def test_a_lazy_step_in_place_copies_no_table():
    tables = weight, mean, var = tuple(np.zeros((1 << 20, 1), np.float32) for _ in range(3))
    grad = opconform.RowSparse(np.ones((2, 1), np.float32), np.array([5, 70_000]), weight.shape)

    def step():
        opconform.call("adam_update", weight, grad, mean, var, lr=0.1, out=tables, backend="numba")

    step()  # Compiling allocates.
    tracemalloc.start()
    try:
        step()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < weight.nbytes / 20
    assert [np.flatnonzero(table).tolist() for table in tables] == [[5, 70_000]] * 3
