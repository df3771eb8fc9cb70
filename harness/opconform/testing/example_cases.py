"""The cases that an example is by itself."""

from collections.abc import Iterator, Sequence

import numpy as np

from opconform.cases.case import Case
from opconform.cases.shrinking.edits import with_dtype
from opconform.check.backends import LoadedBackend
from opconform.errors import InputError, OperatorError
from opconform.spec.operator import Operator
from opconform.tensors.dtypes import cast
from opconform.testing.example import Example


def example_cases(
    example: Example, operator: Operator, dtypes: Sequence[str], backend: LoadedBackend
) -> tuple[Case, ...]:
    """In each dtype."""
    attrs = {name: kind.draw[0] for name, kind in operator.spec.attributes.items()}
    own = Case(operator.forward, tuple(example.arrays.values()), attrs)
    cases = tuple(with_dtype(own, dtype) for dtype in dtypes)
    if operator.is_backward:
        return tuple(one for case in cases for one in _with_gradients(case, operator))
    try:
        problem = cases[0].flaw() or (
            None if backend.claims.kernel(cases[0].plan) else "it is outside `when`"
        )
    except OperatorError as error:
        problem = str(error)
    if problem:
        raise InputError(f"the example is no valid call: {problem}")
    return cases


def _with_gradients(forward: Case, operator: Operator) -> Iterator[Case]:
    """Random output gradients, as they are and as a later transpose or slice leaves them, and a sum's."""
    rng, outputs = np.random.default_rng(0), [info for info in forward.plan.outputs if info]
    drawn = [cast(rng.standard_normal(info.shape), info.dtype) for info in outputs]
    ones = [np.ones_like(x) for x in drawn]
    for seeds, layout in ((drawn, None), (ones, "broadcast"), (drawn, "transposed"), (drawn, "padded")):
        layouts = dict.fromkeys(operator.out_grads, layout) if layout else {}
        yield Case(operator, (*forward.given, *seeds), forward.attrs, layouts=layouts)
