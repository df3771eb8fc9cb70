"""`.npy` and `.npz` files. Nothing is unpickled."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO

import numpy as np

from opconform.errors import InputError
from opconform.tensors.containers import Array, RowSparse, Tensor, arrays_of
from opconform.tensors.dtypes import dtype_named
from opconform.workloads.cost import require_memory
from opconform.workloads.members import chosen_member
from opconform.workloads.scipy_matrices import from_parts, from_scipy

_LAYOUTS = ("csr", "csc")
_ROW_SPARSE_PARTS = frozenset(["data", "indices", "shape"])


def read_npy(path: Path) -> Array:
    with path.open("rb") as file:
        return _array(file)


def _array(file: IO[bytes]) -> Array:
    """The header is read first, as it may promise more than there is memory."""
    formats = np.lib.format
    header = (
        formats.read_array_header_1_0 if formats.read_magic(file) == (1, 0) else formats.read_array_header_2_0
    )
    shape, _, dtype = header(file)
    if dtype.hasobject:
        raise InputError("it holds pickled Python objects, which are never loaded")
    if dtype == "V1":
        raise InputError("NumPy did not record which 8-bit type it holds; save it in a wider type")
    require_memory("it", 2 * int(np.prod(shape, dtype=object)) * dtype.itemsize)
    file.seek(0)
    array = formats.read_array(file, allow_pickle=False)
    if dtype == "V2":  # NumPy saves a type of ml_dtypes as raw bytes, and only bfloat16 has two.
        return np.asarray(array, order="C").view(dtype_named("bfloat16"))
    return np.asarray(array, array.dtype.newbyteorder("="), order="C")


def read_npz(path: Path, member: str | None) -> Tensor:
    """`member` is the name of an array, or the layout of a compressed matrix's parts."""
    import scipy.sparse

    with zipfile.ZipFile(path) as archive:
        entries = {one.filename[:-4]: one for one in archive.infolist() if one.filename.endswith(".npy")}
        if member in entries or not (
            {"format", "shape"} <= set(entries) or set(entries) >= _ROW_SPARSE_PARTS
        ):
            return _array(archive.open(entries[chosen_member(entries, member)]))
        require_memory("it", 4 * sum(entry.file_size for entry in entries.values()))
        arrays = {name: _array(archive.open(entry)) for name, entry in entries.items()}
    if "indptr" in arrays and "format" not in arrays:
        return _compressed(arrays, member)
    own = arrays["format"].astype(str).item() if "format" in arrays else "row_sparse"
    if member not in (None, own):
        raise InputError(f"it holds one {own} tensor; leave out ':{member}'")
    if "format" not in arrays:
        return RowSparse(arrays["data"], arrays["indices"], tuple(map(int, arrays["shape"])))
    if own in _LAYOUTS:
        return _in_layout(arrays, own)
    require_memory("it", 16 * int(arrays["shape"][0]))
    return from_scipy(scipy.sparse.load_npz(path))


def _compressed(arrays: Mapping[str, Array], layout: str | None) -> Tensor:
    """csr and csc have the same parts. Only the length of `indptr` tells them apart, unless it is square."""
    if layout not in (None, *_LAYOUTS):
        raise InputError(f"it holds the parts of a csr or csc matrix, and nothing called '{layout}'")
    lengths = zip(_LAYOUTS, arrays["shape"], strict=False)
    fitting = [layout] if layout else [one for one, length in lengths if length + 1 == arrays["indptr"].size]
    readings = [_in_layout(arrays, one) for one in fitting or ["csr"]]
    # A symmetric matrix is the same either way.
    if any(
        a.tobytes() != b.tobytes()
        for a, b in zip(arrays_of(readings[0]), arrays_of(readings[-1]), strict=True)
    ):
        raise InputError(
            "it holds the parts of a square matrix, which may be csr or csc; "
            "say which after the file, as in FILE:csr or FILE:csc"
        )
    return readings[0]


def _in_layout(arrays: Mapping[str, Array], layout: str) -> Tensor:
    shape = tuple(map(int, arrays["shape"]))
    require_memory("it", 16 * shape[0])
    return from_parts(layout, arrays["data"], (arrays["indices"], arrays["indptr"]), shape)
