"""An operator in words, for `show` and for the results."""

from opconform.results.model import OperatorEntry, RuleEntry
from opconform.spec.operator import Operator
from opconform.spec.schema import Backward, Rule


def tensor_names(operator: Operator) -> tuple[list[str], list[str]]:
    """A kernel's inputs and its outputs, with a star on those that repeat."""
    spec = operator.template or operator.spec
    repeated = list(spec.inputs)[-1] if operator.template else None
    names = (
        [*operator.out_grads, *operator.written.uses]
        if isinstance(operator.written, Backward)
        else list(spec.inputs)
    )
    outputs = (
        {f"{name}_grad": name == repeated for name in spec.inputs}
        if operator.is_backward
        else {name: one.each for name, one in spec.outputs.items()}
    )
    inputs = [f"*{name}" if name == repeated else name for name in names]
    return inputs, ["*" * repeats + name for name, repeats in outputs.items()]


def kernel_signature(operator: Operator) -> str:
    keywords = [*operator.spec.attributes, *["wrt"] * operator.is_backward, "out=None", 'req="write"']
    inputs, outputs = tensor_names(operator)
    arguments = ", ".join([*inputs, *["*"] * all(name[0] != "*" for name in inputs), *keywords])
    returned = ", ".join(outputs)
    if operator.returns_tuple:
        returned = f"({returned}{',' * (len(outputs) == 1)})"
    return f"def {operator.name.replace('.', '_')}({arguments}): ...  # returns {returned}"


def describe(operator: Operator) -> OperatorEntry:
    spec, direction = operator.spec, operator.written
    rules = [_rule(operator, number, rule) for number, rule in enumerate(direction.storage, 1)]
    rules.append(RuleEntry(number=None, inputs=["otherwise"], outputs=[direction.otherwise]))
    return OperatorEntry(
        name=operator.name,
        summary=f"The gradient of {spec.name}." if operator.is_backward else spec.summary,
        description=(operator.backward.doc if operator.is_backward else spec.description).strip(),
        signature=kernel_signature(operator),
        tags=list(spec.tags),
        rules=rules,
    )


def _rule(operator: Operator, number: int, rule: Rule) -> RuleEntry:
    if rule.error:
        return RuleEntry(
            number=number, inputs=list(rule.inputs), outputs=[f"error: {rule.error}"], when=rule.when or ""
        )
    requests = list(operator.requests(rule, "sparse" if rule.pattern else "dense"))
    if targets := operator.written.inplace if rule.inplace is None else rule.inplace:
        requests.append(f"inplace over {' or '.join(targets)}")
    stores = {
        None: "",
        "same": "the input's pattern",
        "exact": f"exactly {rule.stores}",
        "within": f"at most {rule.stores}",
    }
    conditions = [rule.when, *(f"a row_sparse {name} must store every row" for name in rule.full)]
    conditions += [f"a row_sparse {name} must store every row or none" for name in rule.full_or_empty]
    return RuleEntry(
        number=number,
        inputs=list(rule.inputs),
        outputs=[word or "none" for word in rule.out],
        when="; ".join(filter(None, conditions)),
        stores=stores[rule.pattern],
        requests=requests,
    )
