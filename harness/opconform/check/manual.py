"""An operator in words, for `show` and for the results."""

from opconform.results.model import OperatorEntry, RuleEntry
from opconform.spec.operator import Operator
from opconform.spec.schema import Rule


def kernel_signature(operator: Operator) -> str:
    keywords = [*operator.spec.attributes, *["wrt"] * operator.is_backward, "out=None", 'req="write"']
    arguments = ", ".join([*operator.inputs, "*", *keywords])
    returned = ", ".join(operator.outputs)
    if operator.returns_tuple:
        returned = f"({returned}{',' * (len(operator.outputs) == 1)})"
    return f"def {operator.name.replace('.', '_')}({arguments}): ...  # returns {returned}"


def describe(operator: Operator) -> OperatorEntry:
    spec, direction = operator.spec, operator.direction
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
    if targets := operator.inplace(rule):
        requests.append(f"inplace over {' or '.join(targets)}")
    stores = {
        None: "",
        "same": "the input's pattern",
        "exact": f"exactly {rule.stores}",
        "within": f"at most {rule.stores}",
    }
    return RuleEntry(
        number=number,
        inputs=list(rule.inputs),
        outputs=[word or "none" for word in rule.out],
        when=rule.when or "",
        stores=stores[rule.pattern],
        requests=requests,
    )
