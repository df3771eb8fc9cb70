"""What every storage type gets from the interface, held against the same operation on the dense tensor."""

import numpy as np
import pytest

import opconform
from opconform import Bsr, Coo
from opconform.describing.grid import grid_of
from opconform.spec.examples import literal_tensor
from opconform.tensors import entries
from opconform.tensors.containers import CONTAINERS, arrays_of, with_values
from opconform.tensors.convert import from_dense, with_storage
from opconform.tensors.invariants import defect
from opconform.tensors.memory import same_tensors
from opconform.tensors.records import decode_tensor, encode_tensor
from opconform.tensors.text import tensor_source, tensor_text

DENSE = np.zeros((6, 9), np.float32)
DENSE[0, 1], DENSE[1, 7], DENSE[4, 3], DENSE[5, 3], DENSE[5, 8] = range(1, 6)
BLOCK = (2, 3)


@pytest.fixture(params=CONTAINERS)
def tensor(request):
    return from_dense(DENSE, request.param, BLOCK)


def assert_holds(tensor, dense):
    assert defect(tensor) is None
    np.testing.assert_array_equal(tensor.to_dense(), dense)


def test_it_survives_a_file_and_its_own_source(tensor):
    assert_holds(tensor, DENSE)
    assert same_tensors(decode_tensor(encode_tensor(tensor)), tensor)
    assert same_tensors(eval(tensor_source(tensor), vars(opconform) | {"np": np}), tensor)


def test_coordinates_lead_to_each_stored_value(tensor):
    numbered = with_values(tensor, np.arange(1, tensor.data.size + 1).reshape(tensor.data.shape))
    places = [entries.coordinates(numbered, at) for at in range(tensor.data.size)]
    assert [numbered.to_dense()[place] for place in places] == list(range(1, tensor.data.size + 1))
    shown = [[str(cell) if cell else None for cell in row[:8]] for row in numbered.to_dense()]
    assert grid_of("x", numbered).cells == shown


def test_edits_agree_with_numpy(tensor):
    assert_holds(entries.without_slices(tensor, 0, 2, 4), np.delete(DENSE, [2, 3], 0))
    assert_holds(entries.without_slices(tensor, 1, 3, 6), np.delete(DENSE, [3, 4, 5], 1))
    height = tensor.extent(tensor.shape, tensor.block)[0]
    assert_holds(entries.rolled(tensor, 1), np.roll(DENSE, height, 0))
    ones = with_values(tensor, np.ones_like(tensor.data))
    assert_holds(entries.mirrored(ones), np.flip(ones.to_dense()))


@pytest.mark.parametrize("storage", CONTAINERS)
def test_a_conversion_keeps_what_is_stored(tensor, storage):
    assert_holds(with_storage(tensor, storage, (3, 1)), DENSE)
    assert with_storage(with_values(tensor, tensor.data * 0), storage, (3, 1)).data.size >= tensor.data.size


def test_repeated_entries_are_refused_or_summed(tensor):
    twice = entries.only_entries(tensor, np.repeat(np.arange(len(tensor.data)), 2))
    assert "is stored twice" in defect(twice)
    assert_holds(entries.summed(twice), 2 * DENSE)
    arrays_of(tensor)[1][-1] = 99
    assert "99 is out of range" in defect(tensor)


def ints(*numbers):
    return np.array(numbers, np.int64)


@pytest.mark.parametrize(
    ("malformed", "words"),
    [
        (Coo(np.ones(2), ints(1, 0), ints(0, 0), (2, 2)), "row 0 comes after row 1"),
        (Coo(np.ones(2), ints(0, 0), ints(1, 0), (2, 2)), "in row 0, column 0 comes after column 1"),
        (Coo(np.ones(2), ints(0, 1), ints(0), (2, 2)), "row has 2 entries, but col has 1"),
        (Coo(np.ones(1), ints(0), ints(-1), (2, 2)), "column -1 is out of range"),
        (Bsr(np.ones(1), ints(0), ints(0, 1), (1, 1)), "a block has 2 axes"),
        (Bsr(np.ones((0, 0, 1)), ints(), ints(0), (0, 1)), "each of length 1 or more"),
        (Bsr(np.ones((1, 2, 2)), ints(0), ints(0, 1), (2, 3)), "blocks of 2×2 do not tile 2×3"),
        (Bsr(np.ones((1, 2, 2)), ints(0), ints(0, 1, 1), (2, 2)), "3 entries for 1 block rows"),
        (Bsr(np.ones((1, 2, 2)), ints(1), ints(0, 1), (2, 2)), "block column 1 is out of range"),
    ],
)
def test_a_malformed_tensor_is_refused_with_the_cause(malformed, words):
    with pytest.raises(opconform.OperatorError, match=words):
        opconform.call("mul_scalar", malformed)


def test_an_example_stores_whole_blocks():
    literal = {"bsr": [[0, 2, None, None]], "block": [1, 2]}
    assert tensor_text(literal_tensor(literal, "float32")) == "bsr 1×4 in 1×2 blocks  [[0, 2, ·, ·]]"
    with pytest.raises(ValueError, match="only in part"):
        literal_tensor(literal | {"block": [1, 4]}, "float32")
    with pytest.raises(ValueError, match="unknown storage type 'rows'"):
        literal_tensor({"rows": [[1]]}, "float32")
