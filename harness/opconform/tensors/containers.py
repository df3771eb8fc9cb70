"""The storage types by name, and the arrays inside a tensor. A dense tensor is a plain array."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from opconform.tensors.storage.bsr import Bsr as Bsr
from opconform.tensors.storage.coo import Coo as Coo
from opconform.tensors.storage.csr import Csr as Csr
from opconform.tensors.storage.interface import Array as Array
from opconform.tensors.storage.interface import Shape as Shape
from opconform.tensors.storage.interface import Sparse
from opconform.tensors.storage.row_sparse import RowSparse as RowSparse

Tensor: TypeAlias = Any
"""An `Array`, or one of the sparse containers."""

CONTAINERS: dict[str, type[Sparse]] = {one.storage: one for one in (Csr, RowSparse, Coo, Bsr)}
STORAGE_TYPES = ("dense", *CONTAINERS)
ANY = ("dense", *(name for name, container in CONTAINERS.items() if container.is_in_any))
"""What the word `any` stands for. A rule or a kernel gets another storage type only by naming it."""
UNIT_BLOCK = (1, 1)


def storage_of(tensor: Tensor) -> str:
    return tensor.storage if is_sparse(tensor) else "dense"


def storage_name(name: str) -> str:
    """Our spelling of a storage type: MXNet calls dense `default`."""
    return "dense" if name == "default" else name


def is_sparse(tensor: Tensor) -> bool:
    return isinstance(tensor, Sparse)


def block_of(tensor: Tensor) -> Shape:
    return tensor.block if is_sparse(tensor) else ()


def block_for(storage: str, block: Shape | None = None) -> Shape:
    """The block shape of a new tensor: `block` or else 1×1, or `()` if the storage type has no blocks."""
    return (block or UNIT_BLOCK) if storage in CONTAINERS and CONTAINERS[storage].has_blocks else ()


def shape_defect(storage: str, shape: Shape, block: Shape | None = None) -> str | None:
    """Why no tensor of this storage type has this shape."""
    return None if storage == "dense" else CONTAINERS[storage].shape_defect(shape, block_for(storage, block))


def values_of(tensor: Tensor) -> Array:
    return tensor.data if is_sparse(tensor) else tensor


def array_names(tensor: Sparse) -> tuple[str, ...]:
    return "data", *tensor.index_names


def arrays_of(tensor: Tensor) -> tuple[Array, ...]:
    """The values, then the index arrays."""
    return tuple([getattr(tensor, name) for name in array_names(tensor)]) if is_sparse(tensor) else (tensor,)


def index_dtype_of(tensor: Sparse) -> Any:
    """The widest type among its index arrays."""
    return max((array.dtype for array in arrays_of(tensor)[1:]), key=lambda dtype: dtype.itemsize)


def with_arrays(tensor: Tensor, arrays: Sequence[Array], shape: Shape | None = None) -> Tensor:
    """The inverse of `arrays_of`. The result is a plain container, even if `tensor` is of a subclass."""
    if not is_sparse(tensor):
        return arrays[0]
    container: Any = CONTAINERS[tensor.storage]
    return container(*arrays, tensor.shape if shape is None else shape)


def with_values(tensor: Tensor, values: Array) -> Tensor:
    return with_arrays(tensor, (values, *arrays_of(tensor)[1:]))


def with_gaps(tensors: Sequence[Tensor], gaps: Sequence[int]) -> list[Tensor | None]:
    """Put None at each of these rising positions."""
    spread = list(tensors)
    for at in gaps:
        spread.insert(at, None)
    return spread


def map_arrays(function: Callable[[Array], Array], tensor: Tensor) -> Tensor:
    if not is_sparse(tensor):
        return function(tensor)
    return with_arrays(tensor, [function(array) for array in arrays_of(tensor)])
