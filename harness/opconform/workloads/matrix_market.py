"""Matrix Market text as people save it, made fit for SciPy's reader."""

import bz2
import gzip
import io
import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from opconform.errors import InputError
from opconform.files import decoded
from opconform.tensors.containers import Array, Tensor
from opconform.workloads.cost import require_memory
from opconform.workloads.scipy_matrices import from_scipy

_HEADER_BYTES = 1 << 20
_MOST_BYTES_PER_ENTRY = 256
_MEMORY_PER_ENTRY = 128

_HEADER = re.compile(r"(?:[ \t]*(?:%.*)?\n)*+.*\n?")
"""The banner, the comments and the line of sizes."""
_INTEGER = r"-?\d++"
_FINITE = r"-?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
_REAL = rf"(?:{_FINITE}|-?(?i:nan|inf(?:inity)?))"
_PATTERN_ENTRY = r"\d++[ \t]++\d++(?:[ \t].*)?"
"""Further columns, such as a graph's weights, are left out, as the banner asks."""
_ENTRY = re.compile(r"^[ \t]*+[^%\n].*", re.MULTILINE)


def read_matrix_market(path: Path, start: bytes) -> Tensor:
    """Read an array as dense, and coordinates as csr. `start` is the file's first bytes."""
    import scipy.io

    opener: Any = (
        gzip.open if start.startswith(b"\x1f\x8b") else bz2.open if start.startswith(b"BZh") else open
    )
    with opener(path, "rb") as file:
        head = file.read(_HEADER_BYTES)
        if head[257:262] == b"ustar":
            raise InputError("it is a tar archive; unpack the .mtx file from it")
        if not _plain(head).startswith("%%MatrixMarket"):
            kinds = "Matrix Market, .npy, .npz, .safetensors or .pt"
            raise InputError(f"it is not a {kinds} file" if head else "it is empty")
        rows, columns, entries, form, field, symmetry = scipy.io.mminfo(io.BytesIO(_plain(head).encode()))
        if symmetry != "general" and rows != columns:
            raise InputError(f"it is marked as {symmetry}, but has {rows:,} rows and {columns:,} columns")
        if field == "complex":
            raise InputError("it holds complex values, and only real numbers can be used")
        require_memory(
            f"with {rows:,} rows and {entries:,} entries it", 16 * rows + _MEMORY_PER_ENTRY * entries
        )
        content = head + b"".join(
            file.read(_HEADER_BYTES) for _ in range(1 + entries * _MOST_BYTES_PER_ENTRY // _HEADER_BYTES)
        )
        if file.read(1):
            raise InputError(f"it is far longer than its {entries:,} entries need")
    header, body = _spelled(_plain(content), form, field)
    if form == "array":
        _require_every_value(body, rows, columns, symmetry)
        if not entries:  # SciPy's reader would divide by the number of rows.
            return np.zeros((rows, columns))
    else:
        header = header.replace(symmetry, "general", 1)
    matrix = scipy.io.mmread(io.BytesIO((header + body).encode()))
    _refuse_overflow(matrix if form == "array" else matrix.data, body)
    if form == "array":
        return matrix
    return from_scipy(matrix if symmetry == "general" else _filled_in(matrix, symmetry))


def _plain(content: bytes) -> str:
    """As SciPy expects it: no mark, no blank lines before the banner, and its keywords in lower case."""
    banner, _, body = decoded(content).lstrip().partition("\n")
    words = banner.lower().split()
    if words[:1] in (["%%matrixmarket"], ["%matrixmarket"]):
        banner = " ".join(["%%MatrixMarket", *words[1:]])
    return f"{banner}\n{body.rstrip()}\n"


def _spelled(text: str, form: str, field: str) -> tuple[str, str]:
    """The header and the entries, in which every line is one that SciPy understands to its end.

    SciPy drops the rest of a line where it stops understanding: it takes `3,5` for 3, and `1D2` for 1.
    """
    header = next(_HEADER.finditer(text))[0]
    body = text[len(header) :]
    if _first_misfit(body, form, field) is None:
        return header, body
    # Fortran's exponent and a leading plus are respelled. Integers written like 2.5e1 are read as reals.
    body = re.sub(r"(?<!\S)\+(?=\w|\.)", "", re.sub(r"(?<=[\d.])[dD](?=[-+]?\d)", "e", body))
    if _first_misfit(body, form, field) is None:
        return header, body
    if misfit := _first_misfit(body, form, field if field == "pattern" else "real"):
        line = header.count("\n") + body.count("\n", 0, misfit.start()) + 1
        coordinates = "a row and a column" if field == "pattern" else "a row, a column and a number"
        entry = coordinates if form == "coordinate" else "one number"
        raise ValueError(f"line {line} must be {entry}, not {misfit[0].strip()[:60]!r}")
    return header.replace(field, "real", 1), body


def _first_misfit(body: str, form: str, field: str) -> re.Match[str] | None:
    place = r"\d++[ \t]++" * (2 if form == "coordinate" else 0)
    entry = _PATTERN_ENTRY if field == "pattern" else place + (_INTEGER if "integer" in field else _REAL)
    return re.search(rf"^(?![ \t]*+(?:{entry}[ \t]*+)?(?:%|$)).*", body, re.MULTILINE | re.ASCII)


def _require_every_value(body: str, rows: int, columns: int, symmetry: str) -> None:
    """SciPy fills a symmetric array that ends early with zeros."""
    triangle = rows * (rows - 1 if symmetry == "skew-symmetric" else rows + 1) // 2
    wanted = rows * columns if symmetry == "general" else triangle
    if (found := _ENTRY.subn("", body)[1]) != wanted:
        raise ValueError(
            f"a {symmetry} {rows}×{columns} array lists {wanted:,} values, but this has {found:,}"
        )


def _refuse_overflow(values: Array, body: str) -> None:
    """SciPy reads `1e999` as infinity."""
    if np.isinf(values).any():
        for number in re.finditer(_FINITE, re.sub("%.*", "", body)):
            if math.isinf(float(number[0])):
                raise InputError(f"float64 cannot hold its value {number[0][:60]}")


def _filled_in(matrix: Any, symmetry: str) -> Any:
    """Each entry with its mirror image, unless the file lists that too. SciPy would add the two."""
    matrix.sum_duplicates()
    rows, columns, values = matrix.row.astype(np.int64), matrix.col.astype(np.int64), matrix.data
    if symmetry == "skew-symmetric" and values.dtype.kind == "u":
        raise InputError("it is marked as skew-symmetric, which unsigned integers cannot be")
    images = -values if symmetry == "skew-symmetric" else values
    side = matrix.shape[0]
    _, listed, mirrored = np.intersect1d(
        rows * side + columns, columns * side + rows, assume_unique=True, return_indices=True
    )
    differ = (values[listed] != images[mirrored]) & ~(np.isnan(values[listed]) & np.isnan(images[mirrored]))
    if differ.any():
        pair = dict.fromkeys([listed[differ][0], mirrored[differ][0]])
        entries = " and ".join(f"({rows[at] + 1}, {columns[at] + 1}) is {values[at]}" for at in pair)
        raise InputError(f"it is marked as {symmetry}, but {entries}")
    values, rows, columns = (
        np.concatenate([own, np.delete(image, mirrored)])
        for own, image in ((values, images), (rows, columns), (columns, rows))
    )
    index = matrix.row.dtype
    return type(matrix)((values, (rows.astype(index), columns.astype(index))), matrix.shape)
