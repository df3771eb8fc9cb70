"""What `show` prints: an operator's manual, from its spec."""

from rich.console import Console

from opconform.check.manual import describe, tensor_names
from opconform.report.terminal import new_console, print_table, say
from opconform.spec.catalog import catalog
from opconform.spec.examples import literal_tensor
from opconform.spec.operator import Operator
from opconform.spec.schema import Attribute, Input, Output, Spec
from opconform.tensors.text import tensor_text


def show(name: str) -> None:
    console = new_console()
    operators = catalog().select([name])
    spec = operators[0].template or operators[0].spec
    say(console, (spec.name, "bold"), f": {spec.summary}")
    if spec.description:
        say(console, spec.description.strip())
    if spec.aliases:
        say(console, f"Also called {', '.join(spec.aliases)}.")
    _arguments(console, spec)
    for operator in operators:
        _direction(console, operator)
    _examples(console, spec)


def _arguments(console: Console, spec: Spec) -> None:
    console.print()
    tensors: dict[str, Input | Output] = {**spec.inputs, **spec.outputs}
    print_table(
        console,
        ["tensor", "dtype", ""],
        (
            [name, tensor.dtype, f"{_presence(tensor)} {tensor.doc}".strip()]
            for name, tensor in tensors.items()
        ),
    )
    for variable, dtypes in spec.dtypes.items():
        say(console, f"{variable} is one of {', '.join(dtypes)}.")
    console.print()
    print_table(
        console,
        [*tensors, "when"],
        ([*(f"[{form[name]}]" for name in tensors), form.get("when", "")] for form in spec.shapes),
    )
    if spec.attributes:
        console.print()
        rows = (
            [name, _values(kind), "required" if kind.required else repr(kind.default), kind.doc]
            for name, kind in spec.attributes.items()
        )
        print_table(console, ["attribute", "values", "default", ""], rows)
    for requirement in spec.requires:
        say(console, f"Refused before any kernel runs: {requirement.error}.")
    for assumption in spec.assumes:
        say(console, f"The caller guarantees: {assumption}")


def _presence(tensor: Input | Output) -> str:
    """How many there are, if not always one."""
    if isinstance(tensor, Output):
        parts = ["One for each repeated input." * tensor.each, tensor.when and f"Only if {tensor.when}."]
        return " ".join(filter(None, parts))
    if tensor.repeat is None:
        return ""
    least, most = tensor.repeat.least, tensor.repeat.most
    if (least, most) == (0, 1):
        return "Optional."
    return f"{least} or more, numbered by #." if most is None else f"{least} to {most}, numbered by #."


def _values(attribute: Attribute) -> str:
    return ", ".join(attribute.choices) or attribute.type + (f" of {attribute.of}" if attribute.of else "")


def _direction(console: Console, operator: Operator) -> None:
    entry, direction = describe(operator), operator.direction
    say(
        console,
        "\n",
        (operator.name, "bold"),
        f": {entry.description}" if operator.is_backward and entry.description else "",
    )
    say(console, (entry.signature, "cyan"))
    rows = (
        [
            str(rule.number or ""),
            ", ".join(rule.inputs),
            ", ".join(rule.outputs),
            rule.when,
            rule.stores,
            ", ".join(rule.requests),
        ]
        for rule in entry.rules
    )
    print_table(
        console,
        ["rule", *map(", ".join, tensor_names(operator)), "when", "stores", "requests"],
        rows,
    )
    for error in direction.errors:
        say(console, f"The kernel raises OperatorError: {error.doc}")
    forms = "".join(f", or as {path}" for path in direction.accuracy.equivalent)
    closeness = "exactly" if direction.accuracy.exact else "within the bound derived from"
    say(console, f"Accuracy: {closeness} {direction.reference}{forms}")
    if direction.workloads:
        say(console, f"Workloads: {', '.join(direction.workloads)}")


def _examples(console: Console, spec: Spec) -> None:
    for example in spec.examples:
        say(console, "\n", ("Example", "bold"), f": {example.doc}" if example.doc else "")
        literals = {**example.inputs, **example.outputs} | (
            {"out_grad": example.out_grad} if example.gradients else {}
        )
        literals |= {f"{name}_grad": literal for name, literal in example.gradients.items()}
        lines = [(name, repr(value)) for name, value in example.attributes.items()]
        lines += [
            (name, tensor_text(literal_tensor(literal, example.dtype))) for name, literal in literals.items()
        ]
        width = max(len(name) for name, _ in lines)
        for name, text in lines:
            say(console, f"  {name:<{width}}  {text}")
