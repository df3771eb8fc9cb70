"""Work over many tiles that a check seldom reaches: integer division, streamed results and long rows."""

import numpy as np
import pytest

import opconform
from opconform.tensors.convert import from_dense, to_dense
from opconform.tensors.memory import same_tensors
from opconform_numba import allocation
from opconform_numba.compiler.matching import MERGED_BELOW
from opconform_numba.loops import tiles
from opconform_numba.threads import THREADED_FROM

SHAPE = (THREADED_FROM // 400, 501)


@pytest.mark.parametrize(
    ("op", "storage", "rhs_shape"),
    [
        ("elemwise_div", ("dense", "csr"), SHAPE),
        ("scatter_elemwise_div", ("row_sparse", "row_sparse"), SHAPE),
        ("broadcast_div", ("dense", "dense"), (SHAPE[0], 1)),
        ("broadcast_div", ("csr", "dense"), SHAPE[1:]),
    ],
)
def test_large_integer_division_is_right_until_the_last_divisor_is_zero(op, storage, rhs_shape):
    rng = np.random.default_rng(0)
    lhs = rng.integers(-1000, 1000, SHAPE, np.int32)
    rhs = rng.choice(np.array([-7, -1, 2, 30], np.int32), rhs_shape)
    inputs = list(map(from_dense, (lhs, rhs), storage))
    found, wanted = (opconform.call(op, *inputs, backend=name) for name in ("numba", "reference"))
    assert same_tensors(found, wanted)
    rhs.flat[-1] = 0
    with pytest.raises(opconform.OperatorError, match="division by zero"):
        opconform.call(op, inputs[0], from_dense(rhs, storage[1]), backend="numba")


def holey(rng, shape, storage, dtype):
    values = rng.integers(1, 9, shape) * (rng.random(shape) < 0.4) * (rng.random((shape[0], 1)) < 0.8)
    return from_dense(values.astype(dtype), storage)


def assert_agrees(function, *args, **attributes):
    found, wanted = (function(*args, **attributes, backend=name) for name in ("numba", "reference"))
    pairs = zip(found, wanted, strict=True) if isinstance(found, tuple) else [(found, wanted)]
    for one, other in pairs:
        assert type(one) is type(other)
        if one is not None:
            np.testing.assert_array_equal(to_dense(one), to_dense(other))


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_results_that_bypass_the_cache_are_right(monkeypatch, dtype):
    monkeypatch.setattr(tiles, "STREAMED_FROM", 0)
    rng = np.random.default_rng(0)
    x, y, csr, rows = (
        holey(rng, SHAPE, storage, dtype) for storage in ("dense", "dense", "csr", "row_sparse")
    )
    for lhs, rhs in ((x, y), (x, csr), (rows, y), (csr, holey(rng, SHAPE, "csr", dtype))):
        assert_agrees(opconform.call, "elemwise_sub", lhs, rhs)
    assert_agrees(opconform.call, "broadcast_sub", x, y[:, :1])
    assert_agrees(opconform.call, "cast_storage", csr, stype="dense")
    assert_agrees(opconform.call, "slice", x, begin=(1, 3), end=(-1, -2))
    assert_agrees(opconform.call, "where", y[:, 0], x, y)
    assert_agrees(opconform.grad, "where", csr, x, y, out_grad=x)
    assert_agrees(opconform.grad, "take", x, rng.integers(len(x), size=len(x)), out_grad=y)


@pytest.mark.parametrize("size", [1, 15, 16, 17, 200])
@pytest.mark.parametrize("offset", [0, 1, 15])
def test_streaming_to_an_unaligned_out_writes_nothing_around_it(monkeypatch, size, offset):
    monkeypatch.setattr(tiles, "STREAMED_FROM", 0)
    x, room = np.arange(1, size + 1, dtype=np.float32), np.zeros(256, np.float32)
    opconform.call("negative", x, out=room[offset : offset + size], backend="numba")
    np.testing.assert_array_equal(room, np.pad(-x, (offset, len(room) - offset - size)))


@pytest.mark.parametrize("op", ["elemwise_sub", "elemwise_mul"])
def test_rows_longer_than_a_tile_are_merged(op):
    rng = np.random.default_rng(0)
    assert_agrees(opconform.call, op, *(holey(rng, (6, 70_001), "csr", "float32") for _ in range(2)))


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "int8"])
@pytest.mark.parametrize("width", [64, 192, 200])
def test_rows_of_whole_cache_lines_are_streamed_right(monkeypatch, dtype, width):
    monkeypatch.setattr(allocation, "_LINE_ALIGNED_FROM", 0)
    monkeypatch.setattr(tiles, "STREAMED_FROM", 0)
    rng = np.random.default_rng(0)
    x, picks = holey(rng, (1100, width), "dense", dtype), rng.integers(1100, size=1300)
    assert_agrees(opconform.call, "take", x, picks)
    assert_agrees(opconform.call, "take", x, picks[:256] % width, axis=1)
    if dtype != "int8":
        assert_agrees(opconform.grad, "take", x, picks, out_grad=x[picks])
        assert_agrees(opconform.call, "dot", holey(rng, (1200, 30), "csr", dtype), x[:30])


@pytest.mark.parametrize("op", ["elemwise_sub", "elemwise_mul"])
@pytest.mark.parametrize(("dtype", "index"), [("float64", "int64"), ("float32", "int32"), ("int8", "int32")])
@pytest.mark.parametrize("width", [90, MERGED_BELOW, MERGED_BELOW + 1, 2**31 - 1])
def test_rows_of_every_length_and_overlap_are_merged_up_to_the_last_column(op, dtype, index, width):
    rng = np.random.default_rng(0)
    sides = []
    for _ in range(2):
        stored = rng.random((3000, 90)) < rng.choice([0, 0.05, 0.5, 0.95, 1], (3000, 1))
        narrow = from_dense((stored * rng.choice([-9, -1, 2, 7], stored.shape)).astype(dtype), "csr")
        columns = narrow.indices + (width - 90) * (narrow.indices >= 45)
        sides.append(
            opconform.Csr(narrow.data, columns.astype(index), narrow.indptr.astype(index), (3000, width))
        )
    found, wanted = (opconform.call(op, *sides, backend=name) for name in ("numba", "reference"))
    kept = (wanted.data != 0) | (op == "elemwise_sub")
    for own, other in zip((found.data, *found.places()), (wanted.data, *wanted.places()), strict=True):
        np.testing.assert_array_equal(own, other[kept])
