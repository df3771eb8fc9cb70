"""`Backend(arrays=…)`: kernels get a library's own tensors, and the check sees as much as with NumPy's."""

import ctypes
import importlib.util
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pytest

import opconform
from opconform import Backend, Csr, Device, Unavailable
from opconform.cases.outlines.dispatch_path import paths_of
from opconform.cases.profile import PROFILES
from opconform.check.backends import load_backends
from opconform.check.case_stream import CaseStream
from opconform.check.examiner import Examiner
from opconform.spec.catalog import catalog
from opconform.tensors.dtypes import DTYPES, dtype_named
from opconform.worker.process import Limits

NUMBERS = [name for name, row in DTYPES.items() if row.group]
needs_torch = pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="torch is not installed")

# One operator for each fault, so that one worker, and one import of torch, serves them all.
FAULTY = """
import torch

backend = Backend("mine", arrays="torch")

def kernel(op, storage="dense", **claim):
    return backend.kernel(op, storage, dtypes=[torch.float32], **claim)

@kernel("negative")
def ignores_strides(data):
    return -data.as_strided(data.shape, torch.empty(data.shape).stride())

@kernel("abs")
def trips_on_a_stride_of_zero(data):
    return data.abs() + (data.ndim > 0 and data.stride(0) == 0 and len(data) > 1)

@kernel("copy")
def returns_a_view(data):
    return data[...]

@kernel("relu", "csr")
def changes_its_input(data):
    return Csr(data.data.relu_().clone(), data.indices, data.indptr, data.shape)

@kernel("ceil")
def transposes_its_input(data):
    result = data.ceil()
    if data.ndim == 2 and data.shape[0] == data.shape[1]:
        data.t_()
    return result

@kernel("floor", requests=["write"], contiguous=True)
def overruns(data, *, out, req):
    if out is not None:
        out.as_strided((out.numel() + 1,), (1,)).zero_()
    return torch.floor(data, out=out)

@kernel("square", requests=["inplace"])
def clears_out_first(data, *, out, req):
    return out.zero_().addcmul_(data, data)

@kernel("zeros_like")
def leaves_memory_unwritten(data):
    return torch.empty(data.shape)

@kernel("trunc")
def returns_numpy(data):
    return data.trunc().numpy()
"""


def first_failure(examiner, op):
    """Its message. Shrinking it would start several workers, and import torch in each."""
    for path in paths_of(catalog().operator(op)):
        stream = CaseStream(examiner.backend, path, replace(PROFILES["default"], searched=0), 0)
        cases = (
            case for claim in stream.kernels("float32") for _, case in stream.for_kernel(claim, "float32")
        )
        for case in cases:
            if (route := examiner.route(case)) and (verdict := examiner.examine(case, route)).failed:
                return verdict.message
    return "no failure"


@needs_torch
def test_the_example_passes_in_every_layout_and_type(project):
    example = Path(__file__).parents[2] / "examples" / "torch_backend.py"
    selection = ("where", "div_scalar", "--profile=quick", "--direction=forward")
    outcome = project.run("check", *selection, "--backend", example, "--seed", 0, "--jobs", 1)
    assert outcome.status == 0, outcome.out
    assert all(outcome.statuses(op="where", dtype=dtype) == {"pass"} for dtype in NUMBERS)
    assert outcome.statuses(op="div_scalar", dtype="bfloat16") == {"pass"}


@needs_torch
def test_faults_of_strides_aliasing_and_memory_are_caught(project):
    expected = {
        "negative": "expected exactly",
        "abs": "expected exactly",
        "copy": "shares its values with data",
        "relu": "the input data was changed",
        "ceil": "the input data was changed",
        "square": "expected",
        "zeros_like": "memory that was never written",
        "trunc": "numpy.ndarray is not a torch.Tensor",
        "floor": "wrote outside out",  # Last, since the worker is then replaced.
    }
    (backend,) = load_backends([str(project.directory / project.backend(FAULTY))], Limits())
    with Examiner(backend, Limits()) as examiner:
        for op, words in expected.items():
            assert words in first_failure(examiner, op), op


@needs_torch
@pytest.mark.parametrize("dtype", NUMBERS)
def test_call_takes_and_returns_host_tensors(dtype):
    backend = Backend("mine", arrays="torch")
    seen = []

    @backend.kernel("mul_scalar", "csr")
    def scale(data, *, scalar):
        seen.extend(str(array.dtype) for array in (data.data, data.indices))
        return Csr(data.data * scalar, data.indices, data.indptr, data.shape)

    values = np.array([3, 2, 1], dtype_named(dtype))[::-1]
    values.flags.writeable = False
    matrix = Csr(values, np.int32([0, 1, 1]), np.int32([0, 2, 3]), (2, 2))
    result = opconform.call("mul_scalar", matrix, scalar=2, backend=backend)
    assert seen == [f"torch.{dtype}", "torch.int32"]
    assert result.dtype == values.dtype and result.to_dense().tolist() == [[2, 4], [0, 6]]


@needs_torch
def test_any_tensor_can_be_overwritten_but_an_expanded_one():
    import torch

    device = Backend("mine", arrays="torch").device
    with torch.inference_mode():
        for_inference = torch.zeros(2)
    for tensor in (for_inference, torch.zeros(2, requires_grad=True)):
        device.overwrite(tensor, np.float32([1, 2]))
        assert device.download(tensor).tolist() == [1, 2]
    with pytest.raises(ValueError, match="read-only"):
        device.overwrite(torch.zeros(1).expand(2), np.float32([1, 2]))


def test_defining_a_backend_imports_no_library():
    script = """
import sys
from opconform import Backend
Backend("a", arrays="torch"), Backend("b", arrays="torch", device="cuda"), Backend("c", arrays="cupy")
assert not {"torch", "cupy", "opconform_cupy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arrays": "pytorch"}, "Did you mean 'torch'"),
        ({"arrays": pytest}, "arrays is one of 'numpy', 'torch', 'cupy'"),
        ({"device": "cuda"}, "That needs arrays='torch' or arrays='cupy'"),
        ({"arrays": "cupy", "device": "cpu"}, "device is 'cuda', not 'cpu'"),
        ({"arrays": "torch", "device": "cuda:1"}, "CUDA_VISIBLE_DEVICES"),
        ({"arrays": "torch", "device": Device()}, "leave out arrays"),
    ],
)
def test_a_wrong_choice_is_explained(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Backend("mine", **options)


@pytest.fixture
def fake_torch(monkeypatch):
    """A stand-in for torch and the driver. No GPU is involved."""
    module = MagicMock(__version__="2.0", __spec__=MagicMock())
    monkeypatch.setitem(sys.modules, "torch", module)
    monkeypatch.setattr(ctypes, "CDLL", MagicMock())
    return module


def test_a_missing_library_or_gpu_makes_it_unavailable(fake_torch, monkeypatch):
    def unavailable(reason, **options):
        with pytest.raises(Unavailable, match=reason):
            opconform.call("negative", np.float32([1]), backend=Backend("mine", **options))

    fake_torch.cuda.is_available.return_value = False
    unavailable("finds no GPU", arrays="torch", device="cuda")
    ctypes.CDLL.side_effect = OSError
    unavailable("no NVIDIA driver", arrays="torch", device="cuda")
    monkeypatch.setitem(sys.modules, "torch", None)
    unavailable("torch is not installed", arrays="torch")
    monkeypatch.setitem(sys.modules, "cupy", None)
    unavailable("CuPy is not installed", arrays="cupy")


def test_torch_on_a_gpu_is_timed_between_events_with_a_cold_cache(fake_torch):
    fake_torch.cuda.Event().elapsed_time.return_value = 2.0
    assert Backend("mine", arrays="torch", device="cuda").device.time(fake_torch.run) == 0.002
    steps = ("synchronize", "zero_", "record", "run")
    order = [step for name, _, _ in fake_torch.mock_calls if (step := name.rpartition(".")[2]) in steps]
    assert " ".join(order).endswith("zero_ synchronize record run record synchronize record synchronize")
    fake_torch.cuda.Event.assert_called_with(enable_timing=True)
