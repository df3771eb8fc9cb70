"""The kernels of the backend `reference`. They are apart from it so that listing backends loads no spec."""

from collections.abc import Callable
from typing import Any

from opconform.backend.plugin import Backend
from opconform.spec.arguments import variant_for
from opconform.spec.catalog import catalog
from opconform.spec.evaluation import evaluate_plainly
from opconform.spec.operator import Operator
from opconform.tensors.containers import Tensor


def register(backend: Backend) -> None:
    for operator in catalog().operators.values():
        for number, rule in enumerate(operator.written.storage):
            if not rule.error:
                backend.kernel(operator.name, *rule.inputs, when=rule.when)(_kernel(operator, number))
    for name in catalog().namespaced:
        backend.kernel(name, "dense...")(_dense_kernel(name))


def _dense_kernel(name: str) -> Callable[..., Any]:
    """Its spec is read when it is first called."""

    def reference(*inputs: Tensor | None, **attrs: Any) -> Any:
        return _kernel(catalog().operator(name), 0)(*inputs, **attrs)

    return reference


def _kernel(operator: Operator, rule: int) -> Callable[..., Any]:
    def reference(*inputs: Tensor | None, **attrs: Any) -> Any:
        sized = (_for_call if operator.template else variant_for)(operator, inputs, attrs)
        given = [tensor for tensor in inputs if tensor is not None]
        results = evaluate_plainly(sized, sized.direction.storage[rule], given, attrs)
        return results if sized.returns_tuple else results[0]

    return reference


def _for_call(operator: Operator, inputs: tuple[Tensor, ...], attrs: dict[str, Any]) -> Operator:
    """A backward kernel may not see the inputs that repeat. Then an attribute says how many there were."""
    if not operator.is_backward:
        return operator.with_inputs(len(inputs))
    spec, written = operator.spec, operator.template
    assert written is not None and written.backward is not None
    if list(written.inputs)[-1] in written.backward.uses:
        return operator.with_inputs(len(spec.inputs) + len(inputs) - len(operator.inputs))
    counts = [attrs[name] for name, kind in spec.attributes.items() if kind.type == "count"]
    if counts:
        return operator.with_inputs(counts[0])
    allowed = (
        one
        for one in operator.checked_variants()
        if all(
            one.evaluate(need.holds, attrs | {"arity": len(one.outputs)})
            for need in one.spec.requires
            if "arity" in need.holds
        )
    )
    return next(allowed)
