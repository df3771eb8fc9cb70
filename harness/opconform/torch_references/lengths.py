"""Finding the lengths that a torch reference takes, where a pattern leaves them freer than it does."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from opconform.errors import OperatorError
from opconform.spec import shapes
from opconform.spec.operator import Operator
from opconform.spec.plan import info_of
from opconform.tensors.containers import Array, Shape
from opconform.testing.improvising import Sketch, drafted


def length_clauses(
    sketch: Sketch, arrays: Sequence[Array], attrs: Mapping[str, Any], takes: Callable[[list[Shape]], bool]
) -> list[str]:
    """Conditions such as a module's width, or the least image for its windows. Each length varies alone."""
    with drafted(sketch) as (draft, _):
        operator, infos = Operator(draft), list(map(info_of, arrays))
        form = draft.shapes[0]
        patterns = [form[name] for name in draft.inputs]
        given = {**operator.named(infos), **attrs}
        names = next(
            iter(shapes.matches(patterns, [x.shape for x in arrays], given, operator.evaluate)), None
        )

        def works(symbol: str, length: int) -> bool:
            try:
                return takes(
                    [
                        shapes.build(one, {**(names or {}), symbol: length}, operator.evaluate)
                        for one in patterns
                    ]
                )
            except OperatorError:
                return False

        single = [symbol for symbol, is_many in operator.symbols(form).items() if not is_many]
        return [
            one
            for symbol in single
            if names
            for one in _clauses(symbol, names[symbol], partial(works, symbol))
        ]


def _clauses(symbol: str, length: int, works: Callable[[int], bool]) -> Iterator[str]:
    if not length:
        return
    divisors = [step for step in range(1, length + 1) if length % step == 0]
    step = next(
        (step for step in divisors if works(length + step) or (step < length and works(length - step))), None
    )
    if step is None:
        yield f"{symbol} == {length}"
        return
    if step > 1:
        yield f"{symbol} % {step} == 0"
    shorter = range(step, length, step)
    if shorter and not works(step):
        yield f"{symbol} >= {step * (1 + bisect_left(shorter, True, key=works))}"
