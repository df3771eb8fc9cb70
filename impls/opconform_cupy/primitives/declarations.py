"""The built-in .cu files, and the types that their templates are instantiated with."""

from collections.abc import Iterable
from pathlib import Path

from opconform_cupy.runtime.cuda_kernel import CudaKernel

FLOATS = ("float32", "float64", "float16", "bfloat16")
NUMBERS = (*FLOATS, "int32", "int64", "int8", "uint8")
NARROW = ("float16", "bfloat16", "int8", "uint8")
"""The types whose arithmetic is done in a wider one."""

WORD_OF_SIZE = {1: "uint8", 2: "uint16", 4: "uint32", 8: "uint64", 16: "Quad"}
WORDS = tuple(WORD_OF_SIZE.values())
ELEMENT_WORDS = WORDS[:-1]

declared: list[CudaKernel] = []
"""Every kernel that the built-in operators can launch."""


def declare(file: str, name: str, *choices: Iterable[str]) -> CudaKernel:
    declared.append(CudaKernel(Path(__file__).parents[1] / "cuda" / file, name, *choices))
    return declared[-1]
