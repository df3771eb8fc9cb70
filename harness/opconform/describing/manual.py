"""An operator in words, for `show` and for the results."""

import re
from collections.abc import Mapping

from opconform.describing.grid import grid_of
from opconform.errors import InputError
from opconform.results.model import ExampleEntry, Manual, OperatorEntry, Role, RuleEntry, Table
from opconform.spec.arguments import argument_names
from opconform.spec.examples import literal_tensor
from opconform.spec.functions import short
from opconform.spec.operator import Operator
from opconform.spec.schema import Attribute, Backward, Example, Input, Output, Rule, Spec
from opconform.tensors.dtypes import is_float
from opconform.tensors.text import tensor_text


def tensor_names(operator: Operator) -> tuple[list[str], list[str]]:
    """A kernel's inputs and its outputs, with a star on those that repeat."""
    spec = operator.template or operator.complete.spec
    repeated = list(spec.inputs)[-1] if operator.template else None
    names = (
        [*operator.out_grads, *operator.written.uses]
        if isinstance(operator.written, Backward)
        else list(spec.inputs)
    )
    outputs = (
        {f"{name}_grad": name == repeated for name in spec.inputs}
        if operator.is_backward
        else {name: one.each or bool(one.parts) for name, one in spec.outputs.items()}
    )
    inputs = [f"*{name}" if name == repeated else name for name in names]
    return inputs, ["*" * repeats + name for name, repeats in outputs.items()]


def kernel_signature(operator: Operator) -> str:
    attributes = [name + "=None" * (name == operator.block_attribute) for name in operator.spec.attributes]
    keywords = [*attributes, *["wrt"] * operator.is_backward, "out=None", 'req="write"']
    inputs, outputs = tensor_names(operator)
    arguments = ", ".join([*inputs, *["*"] * all(name[0] != "*" for name in inputs), *keywords])
    returned = ", ".join(outputs)
    if operator.returns_tuple:
        returned = f"({returned}{',' * (len(outputs) == 1)})"
    return f"def {re.sub('[.:]', '_', operator.name)}({arguments}): ...  # returns {returned}"


def describe(operator: Operator) -> OperatorEntry:
    spec, direction = operator.spec, operator.written
    rules = [_rule(operator, number, rule) for number, rule in enumerate(direction.storage, 1)]
    rules.append(RuleEntry(number=None, inputs=["otherwise"], outputs=[direction.otherwise]))
    inputs, outputs = tensor_names(operator)
    closeness = "exactly" if direction.accuracy.exact else "within the bound derived from"
    return OperatorEntry(
        name=operator.name,
        summary=f"The gradient of {spec.name}." if operator.is_backward else spec.summary,
        description=(operator.backward.doc if operator.is_backward else spec.description).strip(),
        signature=kernel_signature(operator),
        tags=list(spec.tags),
        rules=rules,
        inputs=inputs,
        outputs=outputs,
        errors=[error.doc for error in direction.errors],
        accuracy=f"{closeness} {', or as '.join(_formulas(operator))}",
        workloads=list(direction.workloads),
        manual=_manual(operator.template or operator.complete.spec),
    )


def _manual(spec: Spec) -> Manual:
    tensors: dict[str, Input | Output] = {**spec.inputs, **spec.outputs}
    return Manual(
        name=spec.name,
        summary=spec.summary,
        description=" ".join(filter(None, [spec.description.strip(), *_standing(spec)])),
        aliases=list(spec.aliases),
        tensors=Table(
            headings=["tensor", "dtype", ""],
            rows=[[name, one.dtype, f"{_presence(one)} {one.doc}".strip()] for name, one in tensors.items()],
        ),
        dtypes={variable: list(dtypes) for variable, dtypes in spec.dtypes.items()},
        shapes=Table(
            headings=[*tensors, "when"],
            rows=[
                [*(_pattern(form, name) for name in tensors), form.get("when", "")] for form in spec.shapes
            ],
        ),
        attributes=Table(
            headings=["attribute", "values", "default", ""],
            rows=[
                [name, _values(kind), "required" if kind.required else repr(kind.default), kind.doc]
                for name, kind in spec.attributes.items()
            ],
        ),
        refusals=[requirement.error for requirement in spec.requires],
        assumptions=list(spec.assumes),
        examples=[_example(spec, example) for example in spec.examples],
    )


def _standing(spec: Spec) -> list[str]:
    """The version that it follows, and the order of its inputs if some are attributes."""
    names = argument_names(spec)
    order = [f"opconform.call takes {', '.join(names)} by position."] * (len(names) > len(spec.inputs))
    return [*[f"It follows opset {spec.opset}."] * bool(spec.opset), *order]


def _pattern(form: Mapping[str, str], name: str) -> str:
    """The copies of a repeated input may each have their own."""
    own = [name] if name in form else [key for key in form if key.removeprefix(name).isdecimal()]
    return ", ".join(f"[{form[key]}]" for key in own)


def _presence(tensor: Input | Output) -> str:
    """How many there are, if not always one."""
    if isinstance(tensor, Output):
        parts = ["One for each repeated input." * tensor.each, tensor.when and f"Only if {tensor.when}."]
        parts += ["Only if `outputs` names it." * tensor.optional, tensor.parts and f"Parts: {tensor.parts}."]
        parts += ["The values decide its shape; the stated one is the largest." * tensor.largest_shape]
        return " ".join(filter(None, parts))
    if tensor.repeat is None:
        return "Optional; a kernel gets None without it." * tensor.optional
    least, most = tensor.repeat.least, tensor.repeat.most
    if (least, most) == (0, 1):
        return "Optional."
    return f"{least} or more, numbered by #." if most is None else f"{least} to {most}, numbered by #."


def _values(attribute: Attribute) -> str:
    return ", ".join(attribute.choices) or attribute.type + (f" of {attribute.of}" if attribute.of else "")


def _example(spec: Spec, example: Example) -> ExampleEntry:
    groups: list[tuple[Role, dict[str, object]]] = [
        ("given", example.inputs),
        ("expected", example.outputs),
        ("given", {"out_grad": example.out_grad} if example.gradients else {}),
        ("expected", {f"{name}_grad": literal for name, literal in example.gradients.items()}),
    ]
    entry = ExampleEntry(doc=example.doc, tensors=[(n, repr(v)) for n, v in example.attributes.items()])
    for role, literals in groups:
        for name, literal in literals.items():
            try:
                tensor = literal_tensor(literal, example.dtype if is_float(example.dtype) else "float64")
                entry.tensors.append((name, tensor_text(tensor)))
                entry.grids.append(grid_of(name, tensor, role))
            except (ValueError, TypeError, LookupError, OverflowError) as error:
                raise InputError(f"{spec.name}: `{name}` of an example is no tensor: {error}") from None
    return entry


def _formulas(operator: Operator) -> list[str]:
    direction = operator.written
    first = (
        short(direction.reference)
        if direction.reference
        else f"the derivative of {short(operator.spec.reference)}"
    )
    return [first, *map(short, direction.accuracy.equivalent)]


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
