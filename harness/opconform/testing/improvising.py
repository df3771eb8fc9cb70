"""A spec made in memory, from a reference function and the shapes of its inputs."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from opconform.backend.plugin import claimed_dtypes
from opconform.errors import InputError
from opconform.spec.expression import check_names
from opconform.spec.functions import Function, lent
from opconform.spec.loading import spec_of
from opconform.spec.operator import Operator
from opconform.spec.schema import Spec
from opconform.spec.yaml_file import Document
from opconform.testing.arguments import name_of
from opconform.testing.probing import Probe

_HELPER = "shape_of_output"


@dataclass(frozen=True)
class Sketch:
    """What a caller of `assert_conforms` says of its operator."""

    reference: Function
    inputs: Mapping[str, Any]
    attrs: Mapping[str, Any]
    dtypes: Sequence[str]
    storage: Sequence[str]
    when: str | None
    non_finite: str
    probe: Probe | None = None
    """What knows the outputs, if running the reference on NumPy's arrays does not tell them."""
    differentiable: tuple[str, ...] = ()
    """The inputs whose gradients are checked."""
    backward: Function | None = None
    """The reference for those. Without one they are derived."""

    equivalents: tuple[Function, Function] | None = None
    """Another form of the forward and of the backward pass, which a kernel may follow instead."""

    @property
    def condition(self) -> str | None:
        return self.when and _distinct(self.when, self.inputs)


@contextmanager
def drafted(sketch: Sketch) -> Iterator[tuple[Spec, dict[str, Any]]]:
    """A spec of the inputs alone, and its data. With it the reference is tried on a call that makes sense."""
    inputs = {name: _input(name, given, sketch.inputs) for name, given in sketch.inputs.items()}
    patterns = {name: described.pop("shape") for name, described in inputs.items()}
    with lent(sketch.reference) as reference:
        data = {
            "name": _name_of(sketch.reference),
            "summary": "",
            "reference": reference,
            "dtypes": {"T": list(sketch.dtypes)},
            "inputs": inputs,
            "attributes": {name: _attribute(name, given) for name, given in sketch.attrs.items()},
            "accuracy": {"non_finite": sketch.non_finite},
            "otherwise": "error",
            "shapes": [patterns],
        }
        draft = _checked(data | {"shapes": [patterns | {"output": "1"}]})
        if sketch.condition:
            check_names(sketch.condition, Operator(draft).call_names())
        yield draft, data


@contextmanager
def improvised(sketch: Sketch) -> Iterator[Spec]:
    probe = sketch.probe or Probe(sketch.reference, list(sketch.attrs))
    with drafted(sketch) as (draft, data), lent(probe.shape) as helper, ExitStack() as stack:
        outputs = probe.outputs(draft, sketch.storage, sketch.condition)
        arguments = ", ".join([*sketch.inputs, *sketch.attrs])
        # Outside the kernel's condition the reference may not work, and the shape is of no use.
        guard = f" if ({sketch.condition}) else (1,)" if sketch.condition else ""
        shapes = {name: f"*({_HELPER}({at}, {arguments}){guard})" for at, name in enumerate(outputs)}
        stored = [stype for stype, _ in outputs.values()]
        rule = {"in": list(sketch.storage), "out": stored, "stores": "what the reference stores"}
        data |= {
            "helpers": {_HELPER: helper},
            "outputs": {name: {"dtype": dtype} for name, (_, dtype) in outputs.items()},
            "shapes": [data["shapes"][0] | shapes],
            "storage": [rule | {"pattern": None if set(stored) == {"dense"} else "exact"}],
        }
        others = [stack.enter_context(lent(function)) for function in sketch.equivalents or ()]
        data["accuracy"] |= {"equivalent": others[:1]}
        if sketch.differentiable:
            non_finite = "open" if sketch.non_finite == "open" else "defined"
            data["backward"] = {
                "reference": sketch.backward and stack.enter_context(lent(sketch.backward)),
                "uses": list(sketch.inputs),
                "differentiable": list(sketch.differentiable),
                "accuracy": {"non_finite": non_finite, "equivalent": others[1:]},
            }
        yield _checked(data)


def _checked(data: dict[str, Any]) -> Spec:
    keys = [(), *((section, name) for section in ("inputs", "attributes") for name in data[section])]
    return spec_of(Document(data, dict.fromkeys([("inputs",), ("attributes",), *keys], "assert_conforms")))


def _name_of(function: Function) -> str:
    name = name_of(function)
    return name if name.isidentifier() and name.isascii() and name != "lambda" else "operator"


def _input(name: str, given: Any, names: Mapping[str, Any]) -> dict[str, Any]:
    described = dict(given) if isinstance(given, Mapping) else {"shape": given}
    shape = described.get("shape")
    if isinstance(shape, tuple | list):
        shape = " ".join(map(str, shape))
    if not isinstance(shape, str):
        raise InputError(
            f"give the shape of {name} as a pattern, such as 'n w', or '' for a scalar, not {shape!r}"
        )
    described["shape"] = _distinct(shape if "(" in shape else shape.replace(",", " "), names)
    if "dtype" in described:
        (described["dtype"],) = claimed_dtypes([described["dtype"]])
    if "index_into" in described:
        described = {"dtype": "int64", "in_range": True} | described
        described["index_into"] = _distinct(str(described["index_into"]), names)
    return described


def _distinct(text: str, names: Collection[str]) -> str:
    """A length may have an input's name, as in {"x": "n w", "w": "w"}. The input is then only `w.shape`."""
    return re.sub(r"(?<![\w.'\"])\w+(?![\w.])", lambda word: word[0] + "_" * (word[0] in names), text)


def _attribute(name: str, given: Any) -> dict[str, Any]:
    """A list holds the values that cases use. Anything else is the one value."""
    values = given if isinstance(given, list) else [given]
    present = [value for value in values if value is not None]
    optional = {"default": None} if len(present) < len(values) else {}
    for kind, name_of_type in (
        (bool, "bool"),
        (Integral, "int"),
        (Real, "float"),
        (tuple, "ints"),
        (str, "choice"),
    ):
        if values and all(isinstance(value, kind) for value in present) and not (kind is Real and optional):
            choices = {"choices": present} if kind is str else {}
            return {"type": name_of_type, "draw": values, **choices, **optional}
    raise InputError(
        f"attrs gives {name} a number, a bool, a string, a tuple of integers or a list of one of these, "
        f"not {given!r}. Bind anything else with functools.partial"
    )
