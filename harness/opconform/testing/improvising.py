"""A spec made in memory, from a reference function and the shapes of its inputs."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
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
from opconform.tensors.containers import Tensor, storage_of
from opconform.tensors.dtypes import DTYPES, dtype_name, kind_of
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

    @property
    def condition(self) -> str | None:
        return self.when and _distinct(self.when, self.inputs)


@contextmanager
def improvised(sketch: Sketch) -> Iterator[Spec]:
    inputs = {name: _input(name, given, sketch.inputs) for name, given in sketch.inputs.items()}
    patterns = {name: described.pop("shape") for name, described in inputs.items()}
    attributes = {name: _attribute(name, given) for name, given in sketch.attrs.items()}
    probe = Probe(sketch.reference, list(attributes))
    with lent(sketch.reference) as reference, lent(probe.shape) as helper:
        data = {
            "name": _name_of(sketch.reference),
            "summary": "",
            "reference": reference,
            "helpers": {_HELPER: helper},
            "dtypes": {"T": list(sketch.dtypes)},
            "inputs": inputs,
            "attributes": attributes,
            "accuracy": {"non_finite": sketch.non_finite},
            "otherwise": "error",
        }
        # The inputs are checked first, so that the reference is tried on a call that makes sense.
        draft = _checked(data | {"shapes": [patterns | {"output": "1"}]})
        if sketch.condition:
            check_names(sketch.condition, Operator(draft).call_names())
        results = probe.sample(draft, sketch.storage, sketch.condition)
        names = ["output"] if len(results) == 1 else [f"output{at}" for at in range(len(results))]
        arguments = ", ".join([*inputs, *attributes])
        # Outside the kernel's condition the reference may not work, and the shape is of no use.
        guard = f" if ({sketch.condition}) else (1,)" if sketch.condition else ""
        shapes = {name: f"*({_HELPER}({at}, {arguments}){guard})" for at, name in enumerate(names)}
        stored = list(map(storage_of, results))
        rule = {"in": list(sketch.storage), "out": stored, "stores": "what the reference stores"}
        yield _checked(
            data
            | {
                "outputs": {
                    name: _output(result, sketch.dtypes[0])
                    for name, result in zip(names, results, strict=True)
                },
                "shapes": [patterns | shapes],
                "storage": [rule | {"pattern": None if set(stored) == {"dense"} else "exact"}],
            }
        )


def _checked(data: dict[str, Any]) -> Spec:
    keys = [(), *((section, name) for section in ("inputs", "attributes") for name in data[section])]
    return spec_of(Document(data, dict.fromkeys([("inputs",), ("attributes",), *keys], "assert_conforms")))


def _name_of(function: Function) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() and name.isascii() else "operator"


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


def _output(result: Tensor, values: str) -> dict[str, str]:
    """A result has the type of the values, unless it is an index that was found from floats."""
    dtype = dtype_name(result.dtype)
    if dtype not in DTYPES:
        raise InputError(f"the reference returns {dtype}; convert that to one of {', '.join(DTYPES)}")
    return {"dtype": "T" if kind_of(dtype) == kind_of(values) else dtype}
