"""The backend `reference`: every rule of every spec, served by the function that the spec names."""

from collections.abc import Callable
from itertools import product
from typing import Any

from opconform.backend.plugin import Backend
from opconform.tensors.containers import Tensor


def _register() -> None:
    from opconform.spec.catalog import catalog
    from opconform.spec.operator import alternatives

    for operator in catalog().operators.values():
        for rule in (rule for rule in operator.direction.storage if not rule.error):
            for storage in product(*map(alternatives, rule.inputs)):
                backend.kernel(operator.name, *storage, when=rule.when)(_kernel(operator, rule))


def _kernel(operator: Any, rule: Any) -> Callable[..., Any]:
    from opconform.spec.evaluation import evaluate_plainly

    def reference(*inputs: Tensor, **attrs: Any) -> Any:
        results = evaluate_plainly(operator, rule, inputs, attrs)
        return results if operator.returns_tuple else results[0]

    return reference


backend = Backend("reference", setup=_register)
