"""Tensors from the binary files of NumPy, safetensors and torch."""

import subprocess
import sys
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
import scipy.sparse

from opconform import Csr, RowSparse
from opconform.errors import InputError
from opconform.runs.selection import Selection
from opconform.workloads.choosing import UserWorkloads
from opconform.workloads.data_file import read_data
from opconform.workloads.tensors import variant

SQUARE = [[0, 1.5], [-3, 0]]
WIDE = [[0, 1.5, 0], [-3, 0, 2]]
BFLOAT16 = np.array(WIDE, ml_dtypes.bfloat16)


@pytest.fixture(autouse=True)
def _in_a_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def content(tensor):
    dense = tensor if isinstance(tensor, np.ndarray) else tensor.to_dense()
    return type(tensor), tensor.dtype.name, dense.tolist()


def read(given):
    return content(read_data(Path(given)).tensor)


def save_parts(layout, dense, dtype="float64", **more):
    matrix = scipy.sparse.coo_array(dense).asformat(layout)
    parts = {"indices": matrix.indices, "indptr": matrix.indptr, "shape": matrix.shape}
    np.savez("a.npz", data=matrix.data.astype(dtype), **parts, **more)


@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_the_parts_of_a_square_matrix_need_their_layout(layout):
    save_parts(layout, SQUARE)
    with pytest.raises(InputError, match=r"may be csr or csc; say which.* FILE:csc"):
        read("a.npz")
    assert read(f"a.npz:{layout}") == (Csr, "float64", SQUARE)


@pytest.mark.parametrize("layout", ["csr", "csc"])
@pytest.mark.parametrize(("dense", "dtype"), [(WIDE, "float16"), ([[1, 2], [2, 0]], "bfloat16")])
def test_parts_that_can_mean_only_one_matrix_need_no_layout(layout, dense, dtype):
    save_parts(layout, dense, dtype)
    assert read("a.npz") == (Csr, dtype, dense)


def test_a_layout_that_contradicts_the_file_is_refused():
    save_parts("csc", SQUARE, format="csc")
    assert read("a.npz") == read("a.npz:csc") == (Csr, "float64", SQUARE)
    with pytest.raises(InputError, match="holds one csc tensor"):
        read("a.npz:csr")
    save_parts("csr", WIDE)
    with pytest.raises(InputError, match="index pointer size"):
        read("a.npz:csc")


@pytest.mark.parametrize("order", ["C", "F"])
def test_bfloat16_comes_back_from_numpys_raw_bytes(order):
    np.save("a.npy", np.asarray(BFLOAT16, order=order))
    assert read("a.npy") == (np.ndarray, "bfloat16", WIDE)


@pytest.mark.parametrize(
    ("file", "save"),
    [
        ("a.npz", lambda tensors, file: np.savez(file, **tensors)),
        ("a:b.safetensors", safetensors.numpy.save_file),
    ],
    ids=["npz", "safetensors"],
)
def test_a_name_picks_one_of_several_tensors(file, save):
    save({"fc.weight": BFLOAT16}, file)
    assert read(file) == (np.ndarray, "bfloat16", WIDE)
    save({"fc.weight": BFLOAT16, "layer/ids:0": np.int32([4, 2])}, file)
    assert read(f"{file}:fc.weight") == (np.ndarray, "bfloat16", WIDE)
    assert read(f"{file}:layer/ids:0") == (np.ndarray, "int32", [4, 2])
    with pytest.raises(InputError, match=r"holds fc\.weight, layer/ids:0; name one"):
        read(file)
    with pytest.raises(InputError, match=r"Did you mean 'fc\.weight'"):
        read(f"{file}:fc.wieght")


def test_a_named_tensor_reaches_the_case_in_its_own_type():
    safetensors.numpy.save_file({"x": BFLOAT16, "y": np.ones(1)}, "a.safetensors")
    Path("w.yaml").write_text("workloads: [{op: relu, inputs: {data: {file: 'a.safetensors:x'}}}]")
    operators = Selection(("relu",), directions=("forward",)).operators()
    for own in UserWorkloads((Path("w.yaml"),)), UserWorkloads(inputs={"data": Path("a.safetensors:x")}):
        case = variant(own.tasks(operators, [])[0], 0, 0)
        assert content(case.given[0]) == (np.ndarray, "bfloat16", WIDE)


def test_what_cannot_be_read_is_refused_with_the_cause():
    eight_bits = np.ones(2, ml_dtypes.float8_e4m3fn)
    np.save("eight.npy", eight_bits)
    np.save("one.npy", BFLOAT16)
    safetensors.numpy.save_file({"x": eight_bits}, "eight.safetensors")
    safetensors.numpy.save_file({}, "none.safetensors")
    Path("short.safetensors").write_bytes(safetensors.numpy.save({"x": BFLOAT16})[:-2])
    causes = {
        "eight.npy": "which 8-bit type",
        "one.npy:x": "leave out ':x'",
        "eight.safetensors": "x has the type F8_E4M3",
        "none.safetensors": "holds no tensor",
        "short.safetensors": "truncated",
        "missing.npz:x": "No such file",
    }
    for given, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read(given)


def test_a_torch_file_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with zipfile.ZipFile("a.pt", "w") as archive:
        archive.writestr("a/data.pkl", b"")
    with pytest.raises(InputError, match="pip install torch"):
        read("a.pt")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def load(saved, member=None):
    """In this process, which spares a new one the import of torch."""
    import torch

    from opconform.workloads.torch_loader import load_tensor

    torch.save(saved, "a.pt")
    return content(load_tensor(Path("a.pt"), member))


@pytest.mark.slow
def test_a_checkpoint_is_read_without_torch_in_the_process_that_forks(torch):
    weight = torch.nn.Parameter(torch.tensor(WIDE, dtype=torch.bfloat16))
    torch.save({"epoch": 3, "model": {"fc.weight": weight}, "moments": [torch.ones(1)]}, "a.pt")
    program = (
        "import pathlib, sys; from opconform.workloads.data_file import read_data\n"
        "tensor = read_data(pathlib.Path('a.pt:model.fc.weight')).tensor\n"
        "print(tensor.dtype, tensor.tolist(), 'torch' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == f"bfloat16 {BFLOAT16.tolist()} False\n"


class MakesADirectory:
    def __reduce__(self):
        return Path.mkdir, (Path("made"),)


@pytest.mark.slow
def test_no_code_of_a_torch_file_is_run(torch):
    torch.save({"x": torch.ones(1), "y": MakesADirectory()}, "a.pt", _use_new_zipfile_serialization=False)
    with pytest.raises(InputError, match=r"a\.pt: loading it would run code .*state_dict"):
        read("a.pt:x")
    assert not Path("made").exists()


@pytest.mark.filterwarnings("ignore:Sparse")
def test_torchs_layouts_and_views_keep_their_values(torch):
    dense = torch.tensor(WIDE, dtype=torch.bfloat16)
    assert load([dense.T.contiguous().T, dense[1, 1:]], "0") == (np.ndarray, "bfloat16", WIDE)
    assert load(dense[1, 1:]) == (np.ndarray, "bfloat16", [0, 2])
    assert load(torch.tensor(7)) == (np.ndarray, "int64", 7)
    for sparse in dense.to_sparse_csr(), dense.to_sparse_csc(), dense.to_sparse():
        assert load(sparse) == (Csr, "bfloat16", WIDE)
    assert load(dense.to_sparse(1)) == (RowSparse, "bfloat16", WIDE)


def test_a_torch_file_without_a_usable_tensor_is_refused_with_the_cause(torch):
    stray = torch.sparse_coo_tensor([[5], [0]], [1.0], (2, 2), check_invariants=False)
    for saved, cause in [
        (torch.nn.Linear(1, 1), r"run code \(torch\.nn"),
        ({"epoch": 3}, "holds no tensor"),
        (torch.nn.Linear(1, 1).state_dict(), "holds weight, bias; name one"),
        (torch.ones(1).to(torch.float8_e5m2fnuz), "the type torch.float8_e5m2fnuz"),
        (torch.ones(1, device="meta"), "has no values"),
        (torch.ones(1).expand(10**15), "too large"),
        (stray, "damaged"),
    ]:
        with pytest.raises(InputError, match=cause):
            load(saved)
