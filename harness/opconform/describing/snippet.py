"""A failing case as a short Python program that needs no other file."""

from opconform.cases.case import Case
from opconform.cases.primer import primer_call
from opconform.judge.verdict import Verdict
from opconform.spec.arguments import argument_names
from opconform.spec.sources import added_as_text
from opconform.tensors.containers import array_names, is_sparse, values_of
from opconform.tensors.dtypes import DTYPES
from opconform.tensors.text import tensor_source

_MOST_CHARACTERS = 200_000
_MOST_VALUES = 3_000_000

_VIEWS = {
    "offset": "np.concatenate([{0}.ravel()[:1], {0}.ravel()])[1:].reshape({0}.shape)",
    "transposed": "np.asfortranarray({0})",
    "sliced": "np.repeat({0}, 2, axis=-1)[..., ::2]",
    "padded": "np.concatenate([{0}, {0}], axis=-1)[..., : {0}.shape[-1]]",
    "broadcast": "np.broadcast_to({0}[:1], {0}.shape)",
    "distant": "distant({0})",
    "reversed": "np.flip(np.flip({0}).copy())",
}

_HEADER = """\
import numpy as np
from numpy import inf, nan

import opconform
"""


def snippet(case: Case, backend: str, verdict: Verdict) -> str | None:
    """It prints what the reference and the backend give. None for a case too large to write out.

    None for a refused call too, which `opconform.call` would never hand to the kernel.
    """
    if case.refused or case.tiling or sum(values_of(tensor).size for tensor in case.given) > _MOST_VALUES:
        return None
    operator, body = case.operator, []
    tensors = dict(zip(operator.given, case.given, strict=True))
    outs = ["None"] * len(case.outputs)
    for at, to in case.destinations.items():
        # A forward output is made inside `grad`, so a write over it is shown on a copy.
        over = None if to.over is None else operator.inputs[to.over]
        outs[at] = over if over in tensors else operator.outputs[at]
        tensors.setdefault(outs[at], to.old if to.over is None else case.inputs[to.over])
    for name, tensor in tensors.items():
        body.append(f"{name} = {tensor_source(tensor)}")
        if name in case.layouts and values_of(tensor).size:
            layout = case.layouts[name]
            arrays = [f"{name}.{field}" for field in array_names(tensor)] if is_sparse(tensor) else [name]
            body += [
                f"{array} = {_VIEWS[layout].format(array)}"
                for array in arrays[: None if layout == "sliced" else 1]
            ]
    if case.twin:
        body.append(f"{case.twin.name} = {case.twin.of}{'.T' * case.twin.transposed}")
    call = _call(case, outs)
    body += _primer(case, call) if case.primer else []
    body += [f"result = {call}" if case.repeats == 1 else f"result = [{call} for _ in range({case.repeats})]"]
    body += ["print(backend, result)"]
    if verdict.kind in ("aliasing", "state"):
        body += [f"print('  inputs afterwards:', {', '.join(operator.given)})"]
    if verdict.kind == "error":
        body = [
            *body[:-2],
            "try:",
            f"    print(backend, {call})",
            "except opconform.OperatorError as error:",
            "    print(backend, 'refuses:', error)",
        ]
    comment = "".join(f"# {line}\n" for line in verdict.message.splitlines()[:3])
    specs = "".join(f"opconform.add_specs({directory!r})\n" for directory in added_as_text())
    header = _HEADER
    if containers := sorted({type(tensor).__name__ for tensor in tensors.values() if is_sparse(tensor)}):
        header += f"from opconform import {', '.join(containers)}\n"
    if "distant" in case.layouts.values():
        header += "from opconform.tensors.distant import distant\n"
    for name, row in DTYPES.items():
        if row.library != "numpy" and any(name in line for line in body):
            header = f"import {row.library}  # It teaches NumPy the name {name}.\n{header}"
    text = f"{header}\n{specs}{comment}for backend in ('reference', {backend!r}):\n" + "".join(
        f"    {line}\n" for line in body
    )
    return text if len(text) <= _MOST_CHARACTERS else None


def _call(case: Case, outs: list[str]) -> str:
    operator = case.operator
    arguments = [repr(operator.spec.name), *_positional(case)]
    by_position = argument_names(operator.complete.spec)
    if operator.is_backward:
        grads = operator.out_grads
        arguments += [
            f"out_grad={grads[0] if len(grads) == 1 else '(' + ', '.join(grads) + ')'}",
            f"wrt={list(case.wrt or ())}",
        ]
    arguments += [
        f"{name}={value!r}" for name, value in case.plan.settings.items() if name not in by_position
    ]
    if case.destinations:
        requests = ["write" if to.request == "inplace" else to.request for to in case.outputs]
        if operator.returns_tuple:
            arguments += [f"out=[{', '.join(outs)}]", f"req={requests}"]
        else:
            arguments += [f"out={outs[0]}", f"req={requests[0]!r}"]
    return f"opconform.{'grad' if operator.is_backward else 'call'}({', '.join(arguments)}, backend=backend)"


def _positional(case: Case) -> list[str]:
    given, settings = case.operator.spec.inputs, case.plan.settings
    names = argument_names(case.operator.complete.spec)
    return [name if name in given else repr(settings.get(name)) for name in names]


def _primer(case: Case, call: str) -> list[str]:
    """An earlier call on the same arrays, with other values in them."""
    inputs, _ = primer_call(case)
    before, after = [], []
    for name, other, own in zip(case.operator.inputs, inputs, case.inputs, strict=True):
        if name in case.operator.given and case.layouts.get(name) != "broadcast":
            target = f"{name}.data[...]" if is_sparse(own) else f"{name}[...]"
            before.append(f"{target} = {tensor_source(values_of(other))}")
            after.append(f"{target} = {tensor_source(values_of(own))}")
    return [*before, f"earlier = {call}", *after]
