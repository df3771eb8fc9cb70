"""Cases of more than 2³¹ elements. A small case is repeated along an axis whose rows are independent."""

from dataclasses import replace

import numpy as np
import psutil

from opconform.cases.case import Case
from opconform.cases.drawing.drawer import Drawer
from opconform.cases.drawing.recipe import Recipe
from opconform.errors import OperatorError
from opconform.spec.evaluation import forward_outputs
from opconform.spec.plan import infer
from opconform.tensors.memory import Tiling

LABEL = "past 2³¹"
_ROWS = 1155
"""No power of two is a multiple of it, so an offset that wraps lands on other values."""
_WIDTH = 64
_SPARE_BYTES = 2 << 30


def tiled_case(drawer: Drawer) -> Case | None:
    """A case past 2³¹ elements, made by repeating rows. None if the operator or its kernel has none."""
    operator = drawer.path.operator
    if operator.is_backward or set(drawer.path.storage) != {"dense"}:
        return None
    case = drawer.draw(Recipe(LABEL, size="rows", length=_ROWS, width=_WIDTH, indices="inside"))
    if case is None or not case.given[0].ndim:
        return None
    rows = len(case.given[0])
    names = tuple(name for name, x in zip(operator.inputs, case.given, strict=True) if x.shape[:1] == (rows,))
    tiling = Tiling(names, 2**31 // max(x.size for x in case.given if x.shape[:1] == (rows,)) + 2)
    whole = [
        replace(info, shape=(rows * tiling.times, *info.shape[1:])) if name in names else info
        for name, info in zip(operator.inputs, case.plan.inputs, strict=True)
    ]
    try:
        if _repeats_its_result(case, names) and drawer.constraints.admits(infer(operator, whole, case.attrs)):
            return replace(case, tiling=tiling)
    except OperatorError:
        pass
    return None


def _repeats_its_result(case: Case, names: tuple[str, ...]) -> bool:
    pairs = zip(case.operator.inputs, case.given, strict=True)
    twice = Case(
        case.operator, tuple(np.concatenate([x, x]) if n in names else x for n, x in pairs), case.attrs
    )
    results = (forward_outputs(one.plan, one.given) for one in (case, twice))
    return all(
        once is not None
        and once.ndim
        and both.shape == (2 * len(once), *once.shape[1:])
        and np.allclose(both.astype(float), np.concatenate([once, once]).astype(float), 1e-2, 1e-4, True)
        for once, both in zip(*results, strict=True)
    )


def fits_in_memory(case: Case) -> bool:
    assert case.tiling is not None
    tensors = [info for info in (*case.plan.inputs, *case.plan.outputs) if info]
    rows = case.plan.inputs[0].shape[:1]
    once = sum(info.size * np.dtype(info.dtype).itemsize for info in tensors if info.shape[:1] == rows)
    return once * case.tiling.times + _SPARE_BYTES < psutil.virtual_memory().available
