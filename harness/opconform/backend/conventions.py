"""Conventions: what a backend does differently from the specs on purpose."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from opconform.errors import suggestion
from opconform.tensors.containers import Shape, Tensor, is_sparse, storage_of, values_of, with_values
from opconform.tensors.convert import from_dense, to_dense
from opconform.tensors.dtypes import cast, dtype_name
from opconform.tensors.entries import in_order, summed
from opconform.tensors.invariants import defect

ROUNDINGS = ("stepwise", "narrow-sums")
"""The leeways that are named after a precision. They concern narrow types alone."""
LEEWAYS = ("unsorted", "duplicates", "dtype", "shape", "storage", "pattern", "errors", *ROUNDINGS)


@dataclass(frozen=True, init=False)
class Convention:
    """A documented difference, which is shown in the results and is no failure. See docs/libraries.md."""

    reason: str
    ops: tuple[str, ...]
    allows: tuple[str, ...]
    when: str | None

    def __init__(
        self,
        reason: str,
        *,
        ops: str | Iterable[str] = "*",
        allows: str | Iterable[str] = (),
        when: str | None = None,
    ) -> None:
        if not isinstance(reason, str) or not reason.strip():
            raise ValueError("a convention starts with its reason, in words")
        ops, allows = ((words,) if isinstance(words, str) else tuple(words) for words in (ops, allows))
        for leeway in allows:
            if leeway not in LEEWAYS:
                raise ValueError(f"a convention cannot allow {leeway!r}.{suggestion(leeway, LEEWAYS)}")
        vars(self).update(reason=reason, ops=ops, allows=allows, when=when)

    def concerns(self, op: str) -> bool:
        return any(fnmatchcase(op, pattern) for pattern in self.ops)


def conformed(
    tensor: Tensor, stype: str, dtype: str, shape: Shape, allows: Collection[str], block: Shape = ()
) -> tuple[Tensor, set[str]]:
    """A result in the form that the spec states, as far as `allows` goes, and the leeway that this took."""
    used: set[str] = set()
    if defect(tensor, ordered=False):
        return tensor, used
    if "unsorted" in allows and defect(tensor):
        tensor = in_order(tensor)
        used.add("unsorted")
    if "duplicates" in allows and defect(tensor):
        tensor = summed(tensor)
        used.add("duplicates")
    if defect(tensor):
        return tensor, used
    if "dtype" in allows and dtype_name(tensor.dtype) != dtype:
        tensor = with_values(tensor, cast(values_of(tensor), dtype))
        used.add("dtype")
    if "storage" in allows and storage_of(tensor) != stype:
        tensor = to_dense(tensor)
        used.add("storage")
    if (
        "shape" in allows
        and not is_sparse(tensor)
        and tensor.shape != shape
        and _squeezed(tensor.shape) == _squeezed(shape)
    ):
        tensor = tensor.reshape(shape)
        used.add("shape")
    if "storage" in used and tensor.shape == shape:
        tensor = from_dense(tensor, stype, block)
    return tensor, used


def _squeezed(shape: Shape) -> Shape:
    return tuple(length for length in shape if length != 1)
