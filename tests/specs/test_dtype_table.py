"""A dtype is one row of a table: with that row alone, an operator in it is drawn, judged and shrunk."""

import numpy as np
import pytest

from opconform import assert_conforms
from opconform.tensors.dtypes import DTYPES, Dtype, cast, dtype_groups
from opconform.tensors.records import decode_tensor, encode_tensor

ROWS = {
    "int16": Dtype("integer", "int16", "exact"),
    "uint32": Dtype("integer", "uint32", "exact"),
    "float8_e4m3fn": Dtype("float", "float32", "once", saturates=True, library="ml_dtypes"),
    "float8_e4m3fnuz": Dtype("float", "float32", "once", library="ml_dtypes"),
    "float8_e5m2": Dtype("float", "float32", "once", has_infinity=True, library="ml_dtypes"),
}
FLOAT8 = [name for name, row in ROWS.items() if row.kind == "float"]


@pytest.fixture(autouse=True)
def added_rows(monkeypatch, without_a_worker):
    """A worker process would not have them."""
    for name, row in ROWS.items():
        monkeypatch.setitem(DTYPES, name, row)


def check(kernel, reference, dtype, y="n"):
    with np.errstate(all="ignore"):
        assert_conforms(kernel, reference, inputs={"x": "n", "y": y}, dtypes=[dtype], profile="quick")


def multiply_add(x, y):
    return x * y + x


def in_float32(x, y):
    return multiply_add(x.astype(np.float32), y.astype(np.float32))


def test_an_added_row_joins_neither_of_the_usual_groups():
    assert not set(ROWS) & {*dtype_groups()["floats"], *dtype_groups()["integers"]}


@pytest.mark.parametrize("dtype", ["int16", "uint32"])
def test_integers_wrap(dtype):
    check(lambda x, y: x * (y + 1), multiply_add, dtype)
    limits = np.iinfo(dtype)
    with pytest.raises(AssertionError, match=r"out\[0\] is"):
        check(lambda x, y: np.clip(x * (y + 1.0), limits.min, limits.max).astype(dtype), multiply_add, dtype)


@pytest.mark.parametrize("dtype", FLOAT8)
def test_an_8_bit_float_is_rounded_once(dtype):
    check(lambda x, y: cast(in_float32(x, y), dtype), multiply_add, dtype)
    with pytest.raises(AssertionError, match="stepwise"):
        check(
            lambda x, y: cast(cast(1.0 * x.astype("f") * y, dtype).astype("f") + x, dtype),
            multiply_add,
            dtype,
        )


def test_overflow_must_give_what_the_row_says():
    with pytest.raises(AssertionError, match=r"out\[0\] is nan"):
        check(lambda x, y: in_float32(x, y).astype(x.dtype), multiply_add, "float8_e4m3fn")
    with pytest.raises(AssertionError, match=r"out\[0\] is -?240"):
        check(lambda x, y: in_float32(x, y).clip(-240, 240).astype(x.dtype), multiply_add, "float8_e4m3fnuz")


def test_each_input_has_its_own_dtype():
    weights = {"shape": "n", "dtype": "float8_e4m3fn"}
    check(in_float32, multiply_add, "float32", weights)
    with pytest.raises(AssertionError, match=r"out\[0\] is"):
        check(lambda x, y: in_float32(x.astype(y.dtype), y), multiply_add, "float32", weights)


def test_bool_is_a_type_of_values():
    check(lambda x, y: x != y, lambda x, y: np.logical_xor(x, y), "bool")
    with pytest.raises(AssertionError, match=r"out\[0\] is True"):
        check(lambda x, y: x | y, lambda x, y: np.logical_xor(x, y), "bool")


@pytest.mark.parametrize("dtype", FLOAT8)
def test_every_8_bit_float_survives_a_file(dtype):
    values = np.arange(256, dtype=np.uint8).view(dtype)
    np.testing.assert_array_equal(decode_tensor(encode_tensor(values)).astype("f"), values.astype("f"))
