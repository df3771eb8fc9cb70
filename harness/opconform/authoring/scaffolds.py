"""What `opconform new` writes."""

import keyword
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

from opconform.backend.claims import results_to_name
from opconform.describing.manual import kernel_signature, tensor_names
from opconform.errors import InputError
from opconform.files import require_writable, write_atomically
from opconform.spec.arguments import argument_names
from opconform.spec.catalog import Catalog
from opconform.spec.json_schema import SCHEMA_FILE, schema_text
from opconform.spec.operator import Operator, alternatives
from opconform.spec.schema import Rule

_BACKEND = '''\
"""Check and time these kernels with: {command}"""

import opconform

backend = opconform.Backend({name!r})

# Each kernel claims every dtype, layout and shape that its spec allows. To narrow that, give
# `backend.kernel` dtypes=["float32"], contiguous=True or when="x.ndim == 2". To serve write requests
# too, add the parameters out=None, req="write". `opconform show OP` explains an operator.
'''

_SPEC = """\
# yaml-language-server: $schema={schema}
format: 1
name: "{name}"
summary: Scale the rows of x by a weight, and shift them.
reference: {name}_reference.py:{name}
dtypes: {{T: floats}}
inputs:
  x: {{}}
  weight: {{}}
attributes:
  shift: {{type: float, default: 0}}
shapes:
  # `w` is one length and `*rows` any number of them. A name that recurs is the same thing.
  - {{x: "*rows w", weight: "w", output: "*rows w"}}
storage:
  - {{in: [dense, dense], out: [dense]}}
otherwise: error
examples:  # A check holds the reference against these.
  - inputs: {{x: [[1, 2]], weight: [3, 4]}}
    attributes: {{shift: 0.5}}
    outputs: {{output: [[3.5, 8.5]]}}
workloads:
  rows:
    inputs: {{x: {{shape: [4096, 512]}}, weight: {{shape: [512]}}}}

# The gradients are derived from the reference. Without this key there is no backward pass.
backward: {{}}
"""

_REFERENCE = '''\
"""What {name} computes, in plain NumPy. The error bounds are derived from this formula."""


def {name}(x, weight, *, shift):
    return x * weight + shift
'''


def backend_files(path: Path, operators: Sequence[Operator], command: str) -> dict[Path, str]:
    kernels = chain.from_iterable(map(_kernels, operators))
    header = _BACKEND.format(name=path.stem, command=command.replace("\\", "\\\\").replace('"', '\\"'))
    return {path: "\n\n".join([header, *kernels])}


def _kernels(operator: Operator) -> list[str]:
    """One for each combination of storage types that a rule names, and each result that must be named."""
    combinations: dict[tuple[tuple[str, ...], tuple[str, ...]], list[Rule]] = {}
    for rule in (rule for rule in operator.written.storage if not rule.error):
        asked = tuple(sorted(results_to_name(rule).difference(*map(alternatives, rule.inputs))))
        combinations.setdefault((rule.inputs, asked), []).append(rule)
    name, rest = kernel_signature(operator).removeprefix("def ").split("(", 1)
    parameters, _, returned = rest.partition("): ...  ")
    parameters = parameters.removesuffix(', out=None, req="write"').removesuffix(", *")
    kernels = []
    for number, ((storage, asked), rules) in enumerate(combinations.items(), 1):
        # The first kernel that claims a call gets it, so without a condition it may hide a later one.
        hides = any(_covers(storage, later) for later, also in list(combinations)[number:] if not also)
        when = (
            " or ".join(str(rule.when) for rule in rules)
            if all(rule.when for rule in rules) and (asked or hides)
            else None
        )
        claim = ", ".join(f'"{word}"' for word in (operator.name, *storage)) + f", when={when!r}" * bool(when)
        words = [word.removesuffix("...").replace("|", "_or_") for word in storage]
        words += [f"to_{stype}" for stype in asked]
        function = "_".join([name, *words] if len(combinations) > 1 else [name])
        kernels.append(
            f"@backend.kernel({claim})\ndef {function}({parameters}):\n{_body(operator, returned)}"
        )
    return kernels


def _covers(storage: Sequence[str], other: Sequence[str]) -> bool:
    pairs = zip(storage, other, strict=False)
    return len(storage) == len(other) and all(set(alternatives(a)) >= set(alternatives(b)) for a, b in pairs)


def _body(operator: Operator, returned: str) -> str:
    spec = operator.spec
    inputs = tensor_names(operator.forward)[0]
    inputs = inputs if operator.template else argument_names(operator.complete.spec)
    arguments = [
        f'"{spec.name}"',
        *inputs,
        *(f"{name}={name}" for name in spec.attributes if name not in inputs),
    ]
    is_partial = any(output.when or output.optional or output.parts for output in spec.outputs.values())
    if operator.is_backward or is_partial:
        return f'    raise opconform.Unsupported("not written yet; write it or delete it")  {returned}\n'
    return (
        f"    # The reference stands in for your code.\n    return opconform.call({', '.join(arguments)})\n"
    )


def operator_files(name: str, directory: Path, known: Catalog) -> dict[Path, str]:
    if not (name.isascii() and name.isidentifier()) or keyword.iskeyword(name) or name[0] == "_":
        raise InputError(f"an operator's name is a Python name that starts with a letter, not {name!r}")
    if any(name in (spec.name, *spec.aliases) for spec in known.specs.values()):
        raise InputError(f"there is already an operator '{name}'")
    files = {
        directory / f"{name}.yaml": _SPEC.format(name=name, schema=SCHEMA_FILE),
        directory / f"{name}_reference.py": _REFERENCE.format(name=name),
    }
    return files if (directory / SCHEMA_FILE).exists() else files | {directory / SCHEMA_FILE: schema_text()}


def write_new(files: Mapping[Path, str]) -> None:
    """All of them or none, and never over an existing one."""
    for path in files:
        if path.exists() or path.is_symlink():
            raise InputError(f"{path}: exists already, and is left as it is")
        require_writable(path)
    for path, text in files.items():
        write_atomically(path, text)
