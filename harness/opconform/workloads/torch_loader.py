"""The program that loads one tensor of a torch file, without running any code from that file."""

import pickle
import re
import sys
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from opconform.devices.torch_arrays import TorchCpu
from opconform.errors import InputError
from opconform.tensors.containers import Array, RowSparse, Tensor
from opconform.workloads.cost import require_memory
from opconform.workloads.members import chosen_member
from opconform.workloads.scipy_matrices import from_parts


def load_tensor(path: Path, member: str | None) -> Tensor:
    tensors = dict(_named_tensors(_content(path), ""))
    tensor = tensors[chosen_member(tensors, member)].detach()
    if tensor.layout == torch.strided:
        return _array(tensor)
    entries = tensor.to_sparse_coo().coalesce()
    values, indices, shape = _array(entries.values()), _array(entries.indices()), tuple(entries.shape)
    if len(indices) == 1:
        return RowSparse(values, indices[0], shape)
    if len(shape) != 2:
        raise InputError(f"a sparse matrix must have 2 axes, not {len(shape)}")
    require_memory("it", 16 * shape[0])
    return from_parts("coo", values, (tuple(indices),), shape)


def _content(path: Path) -> Any:
    if torch.__version__ < "2.6":
        raise InputError(
            f"torch {torch.__version__} may run code from a file that it loads; install 2.6 or later"
        )
    is_mapped = zipfile.is_zipfile(path)
    require_memory("it", 0 if is_mapped else path.stat().st_size)
    try:
        with torch.sparse.check_sparse_tensor_invariants():
            return torch.load(path, map_location="cpu", weights_only=True, mmap=is_mapped)
    except Exception as error:  # torch reports damage in many types.
        # Its own advice is to load the file in the way that runs code.
        if needed := re.search(r"GLOBAL (\S+)|(TorchScript)", str(error)):
            raise InputError(
                f"loading it would run code ({needed[1] or needed[2]}); save a tensor or a state_dict()"
            ) from None
        cause = str(error).partition("WeightsUnpickler error:")[2] or str(error) or type(error).__name__
        raise InputError(f"truncated or damaged: {cause.strip().splitlines()[0]}") from None


def _named_tensors(content: Any, name: str) -> Iterator[tuple[str, Any]]:
    """The keys and positions that lead to a tensor are joined by dots, as in a `state_dict`."""
    if isinstance(content, torch.Tensor):
        yield name, content
    elif isinstance(content, Mapping | list | tuple):
        for key, item in content.items() if isinstance(content, Mapping) else enumerate(content):
            yield from _named_tensors(item, f"{name}.{key}" if name else str(key))


def _array(tensor: Any) -> Array:
    if tensor.is_meta:
        raise InputError("it holds a meta tensor, which has no values")
    require_memory("it", 4 * tensor.numel() * tensor.element_size())
    try:
        return np.array(TorchCpu().download(tensor), order="C")
    except TypeError:
        raise InputError(f"it has the type {tensor.dtype}, which cannot be used") from None


def main(answer: str, path: str, member: str) -> None:
    try:
        found = load_tensor(Path(path), member or None)
    except InputError as error:
        found = error
    Path(answer).write_bytes(pickle.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
