"""A kernel in C behind ctypes, right and wrong. If it crashes, that is a failure like any other.

python examples/kernels/c_row_sums.py
"""

import ctypes
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from opconform import assert_conforms

with tempfile.TemporaryDirectory() as directory:
    built = Path(directory) / "row_sums.so"
    subprocess.run(
        ["cc", "-O2", "-shared", "-fPIC", "-o", built, Path(__file__).with_name("row_sums.c")], check=True
    )
    library = ctypes.CDLL(str(built))

FLOATS = np.ctypeslib.ndpointer(np.float32, flags="C_CONTIGUOUS")


def kernel_for(function):
    function.argtypes, function.restype = [FLOATS, FLOATS, ctypes.c_int64, ctypes.c_int64], None

    def row_sums(x):
        out = np.empty(len(x), np.float32)
        function(out, x, *x.shape)
        return out

    return row_sums


right, wrong = kernel_for(library.right), kernel_for(library.wrong)


def check(kernel, **options):
    return assert_conforms(kernel, lambda x: x.sum(axis=1), inputs={"x": "n w"}, contiguous=True, **options)


if __name__ == "__main__":
    print(check(right))
    try:
        check(wrong)
    except AssertionError as failure:
        print(failure)
