"""Users' tensors from files. What a file is follows from its content, whatever its name."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from opconform.errors import InputError
from opconform.tensors.containers import Tensor
from opconform.tensors.dtypes import is_float
from opconform.tensors.invariants import defect
from opconform.workloads.matrix_market import read_matrix_market
from opconform.workloads.members import split_member
from opconform.workloads.numpy_files import read_npy, read_npz
from opconform.workloads.safetensors_file import read_safetensors
from opconform.workloads.torch_file import read_torch

_OLD_TORCH_MAGIC = (0x1950A86A20F9469CFC6C).to_bytes(10, "little")
"""Near the start of what torch saved before version 1.6."""

_DAMAGE = (
    ValueError,
    EOFError,
    OSError,
    OverflowError,
    LookupError,
    TypeError,
    zlib.error,
    zipfile.BadZipFile,
    NotImplementedError,
)


@dataclass(frozen=True, eq=False)
class DataFile:
    path: Path
    """As it was given, with any name after it."""
    tensor: Tensor
    is_typed: bool
    """Whether the file says what type its values have, as text does not."""


def read_data(given: Path) -> DataFile:
    """`given` is a file, or `FILE:NAME`. Stored zeros are kept, and repeated entries are summed."""
    path, member = split_member(given)
    try:
        with path.open("rb") as file:
            start = file.read(32)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    try:
        tensor, is_typed = _read(path, start, member)
        if tensor.dtype.kind not in "biuf" and not is_float(tensor.dtype):
            raise InputError(f"it holds {tensor.dtype} values, and only real numbers can be used")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except _DAMAGE as error:
        raise InputError(f"{path}: truncated or damaged: {error}") from None
    if problem := defect(tensor):
        raise InputError(f"{path}: damaged: {problem}")
    return DataFile(given, tensor, is_typed)


def _read(path: Path, start: bytes, member: str | None) -> tuple[Tensor, bool]:
    # safetensors has no magic number, but the length of a JSON header, which may look like any.
    if start[4:9] == b"\0\0\0\0{":
        return read_safetensors(path, member), True
    if _is_from_torch(path, start):
        return read_torch(path, member), True
    if start.startswith(b"PK"):
        return read_npz(path, member), True
    is_npy = start.startswith(b"\x93NUMPY")
    tensor = read_npy(path) if is_npy else read_matrix_market(path, start)
    if member is not None:
        raise InputError(f"it holds one tensor, which has no name; leave out ':{member}'")
    return tensor, is_npy


def _is_from_torch(path: Path, start: bytes) -> bool:
    if not start.startswith(b"PK"):
        return _OLD_TORCH_MAGIC in start
    with zipfile.ZipFile(path) as archive:
        return any(name.endswith("/data.pkl") for name in archive.namelist())
