"""Kernels in C run in a process of their own, with what the caller has set up in their library."""

import ctypes
import importlib.util
import shutil
import subprocess
import sysconfig

import numpy as np
import pytest

from opconform import assert_conforms

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler"),
    pytest.mark.filterwarnings("error:.*cannot be sent to a worker"),
]

SOURCE = """
static float factor = 2;
void set_factor(float value) { factor = value; }
void scale(float *out, const float *x, long size, int crashes) {
    if (crashes) *(volatile int *)0 = 1;
    #pragma omp parallel for num_threads(2)
    for (long at = 0; at < size; at++) out[at] = factor * x[at];
}
"""
EXTENSION = """
#include <Python.h>
static PyObject *call(PyObject *self, PyObject *args) {
    Py_ssize_t out, x, size; int crashes;
    if (!PyArg_ParseTuple(args, "nnnp", &out, &x, &size, &crashes)) return NULL;
    scale((float *)out, (float *)x, size, crashes);
    Py_RETURN_NONE;
}
static PyMethodDef methods[] = {{"scale", call, METH_VARARGS}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "scaling", NULL, 0, methods};
PyMODINIT_FUNC PyInit_scaling(void) { return PyModuleDef_Init(&module); }
"""


def built(directory, source=SOURCE, *flags):
    (directory / "scaling.c").write_text(source)
    subprocess.run(
        ["cc", "-shared", "-fPIC", *flags, "-o", "scaling.so", "scaling.c"], cwd=directory, check=True
    )
    return str(directory / "scaling.so")


def by_ctypes(directory, *flags):
    library = ctypes.CDLL(built(directory, SOURCE, *flags))
    floats = np.ctypeslib.ndpointer(np.float32, flags="C_CONTIGUOUS")
    library.scale.argtypes = [floats, ctypes.POINTER(ctypes.c_float), ctypes.c_long, ctypes.c_int]
    scale = library.scale
    return library, lambda out, x, crashes: scale(out, x.ctypes.data_as(scale.argtypes[1]), x.size, crashes)


def by_cffi(directory):
    ffi = pytest.importorskip("cffi").FFI()
    ffi.cdef("void scale(float *, const float *, long, int);")
    library = ffi.dlopen(built(directory))
    return library, lambda out, x, crashes: library.scale(
        ffi.from_buffer("float[]", out), ffi.from_buffer("float[]", x), x.size, crashes
    )


def by_extension(directory):
    """torch's `load_inline` imports its module in this way."""
    path = built(directory, SOURCE + EXTENSION, "-I", sysconfig.get_path("include"))
    spec = importlib.util.spec_from_file_location("scaling", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    scale = module.scale
    return module, lambda out, x, crashes: scale(out.ctypes.data, x.ctypes.data, x.size, crashes)


def check(scale, crashes=False, factor=2):
    def kernel(x):
        out = np.empty_like(x)
        scale(out, x, crashes)
        return out

    return assert_conforms(kernel, lambda x: factor * x, inputs={"x": "5"}, contiguous=True, profile="quick")


@pytest.mark.parametrize("load", [by_ctypes, by_cffi, by_extension])
def test_a_crash_is_a_failure(load, tmp_path):
    _, scale = load(tmp_path)
    assert check(scale).cases
    with pytest.raises(AssertionError, match="SIGSEGV"):
        check(scale, crashes=True)


@pytest.mark.parametrize("load", [by_ctypes, by_extension])
def test_a_caller_that_cannot_fork_has_the_library_loaded_again(load, tmp_path, monkeypatch):
    monkeypatch.setattr("opconform.testing.shipping.can_fork", lambda: False)
    assert check(load(tmp_path)[1]).cases


def test_the_library_keeps_its_state_and_its_threads_start_again(tmp_path):
    library, scale = by_ctypes(tmp_path, "-fopenmp")
    library.set_factor(ctypes.c_float(3))
    scale(np.empty(9, np.float32), np.ones(9, np.float32), False)
    assert check(scale, factor=3).cases


def test_an_operator_that_is_registered_with_torch_is_there_in_the_worker():
    torch = pytest.importorskip("torch")
    library = torch.library.Library("opconform_test", "DEF")
    library.define("double(Tensor x) -> Tensor")
    library.impl("double", lambda x: x + x, "CPU")
    evidence = assert_conforms(
        lambda x: torch.ops.opconform_test.double(x),
        lambda x: 2 * x,
        inputs={"x": "5"},
        arrays="torch",
        profile="quick",
    )
    assert evidence.cases


def test_the_example(example):
    script = example("c_row_sums")
    assert script.check(script.right, profile="quick").smallest_error < 1e-5
    with pytest.raises(AssertionError, match=r"out\[0\] is"):
        script.check(script.wrong, profile="quick")
