"""Integer inputs stay plain arrays, which can index, and become stand-ins when they turn into floats."""

from typing import Any

import numpy as np

from opconform.tensors.containers import Array
from opconform.tensors.dtypes import is_float
from opconform.tracing.stand_in import StandIn

COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)


class Integers(np.ndarray[Any, Any]):
    like: StandIn
    """A float that is computed from these integers becomes a stand-in of this kind."""
    compared_with: set[int]
    """The constants that these integers were compared with. A test of their sign is recorded as −1."""

    @staticmethod
    def of(array: Array, like: StandIn) -> "Integers":
        integers: Integers = array.view(Integers)
        integers.like, integers.compared_with = like, set()
        return integers

    def __array_finalize__(self, source: Any) -> None:
        vars(self).update(getattr(source, "__dict__", {}))

    def astype(self, dtype: Any, *args: Any, **options: Any) -> Any:
        if is_float(dtype):
            return self.like.alike(np.asarray(self))
        return super().astype(dtype, *args, **options)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        plain = [np.asarray(x) if isinstance(x, Integers) else x for x in operands]
        if "out" in options:
            options["out"] = tuple(np.asarray(x) if isinstance(x, Integers) else x for x in options["out"])
        if ufunc in COMPARISONS:
            numbers = {int(x) for x in plain if isinstance(x, int | np.integer)}
            self.compared_with |= (
                numbers if ufunc in (np.equal, np.not_equal) else {-1} if 0 in numbers else set()
            )
        result = getattr(ufunc, method)(*plain, **options)
        if method != "__call__" or options or not isinstance(result, np.ndarray):
            return result
        if is_float(result.dtype):
            return ufunc(*map(self.like.alike, plain))
        return Integers.of(result, self.like) if result.dtype.kind in "iu" else result
