"""Reading and writing users' files without losing anything."""

import json
import os
import re
from pathlib import Path

from opconform.errors import InputError

_READ_AS = {
    ".py": "a backend",
    ".json": "results",
    ".toml": "settings",
    **dict.fromkeys([".yaml", ".yml"], "a spec, workloads or known failures"),
    **dict.fromkeys([".mtx", ".gz", ".bz2", ".npy", ".npz", ".safetensors", ".pt", ".pth"], "data"),
}


def read_limited(path: Path, limit_mib: int) -> bytes:
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > limit_mib << 20
            content = b"" if too_large else file.read((limit_mib << 20) + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    if too_large or len(content) > limit_mib << 20:
        raise InputError(f"{path}: larger than the limit of {limit_mib} MiB")
    return content


def read_text(path: Path, limit_mib: int) -> str:
    return decoded(read_limited(path, limit_mib))


def decoded(content: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, with any line ends."""
    # A stray byte is most likely in a comment. Elsewhere the parser will point at it.
    return re.sub(r"\r\n?", "\n", content.decode(json.detect_encoding(content), "replace"))


def require_format(stated: object, newest: int) -> None:
    """A file's `format` may have been saved in quotes."""
    text = str(stated).removesuffix(".0")
    if not (text.isdecimal() and len(text) < 9 and int(text) >= 1):
        raise InputError(f"`format` must be a version number such as {newest}, not {stated!r}")
    if int(text) > newest:
        raise InputError(f"format {text} is newer than this opconform reads ({newest}); upgrade opconform")


def require_writable(path: Path) -> None:
    """Refuse a destination before the work that would be lost with it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        obstacle = next((parent for parent in path.parents if os.path.isfile(parent)), None)  # noqa: PTH113 - It never raises.
        cause = f"{obstacle} is a file" if obstacle else error.strerror
        raise InputError(f"{path}: cannot create its directory: {cause}") from None
    if path.is_dir():
        raise InputError(f"{path}: is a directory; name a file")
    if not os.access(path if _is_special(path) else path.parent, os.W_OK):
        raise InputError(f"{path}: no permission to write there")


def require_output(path: Path, suffix: str) -> None:
    """For a file that usually ends in `suffix`. A slip on the command line must not cost another kind."""
    if path.suffix.lower() != suffix and (kind := _READ_AS.get(path.suffix.lower())):
        raise InputError(f"{path}: a {path.suffix} file holds {kind}, and is not written to; use {suffix}")
    require_writable(path)


def write_atomically(path: Path, text: str) -> None:
    """A reader sees the old content or the new, never a part."""
    require_writable(path)
    content = text.encode("utf-8", "backslashreplace")
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        if _is_special(path):
            path.write_bytes(content)
            return
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from None


def _is_special(path: Path) -> bool:
    """A device or a pipe, such as /dev/null, which a rename would destroy."""
    return path.exists() and not path.is_file()


def safe_name(text: str) -> str:
    """`text` as one harmless component of a file name."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", text).strip(".-")[:80] or "_"
