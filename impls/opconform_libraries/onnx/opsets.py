"""The versions of an operator in which a call means what it does in the spec's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import onnx

from opconform_libraries.onnx import Array

Schema: TypeAlias = onnx.defs.OpSchema

# Runtimes do not promise to read the earliest opsets, so an unchanged operator is put in a later one.
_OLDEST_OPSET, _USUAL_OPSET = 7, 13

# By operator and version: the calls to which a revision of the text made no difference. They are given the
# tensors and the attributes that are not at their defaults. New types and attributes need no mention.
_UNCHANGED: dict[tuple[str, int], Callable[[Sequence[Array], Mapping[str, Any]], bool]] = {
    ("GatherND", 29): lambda tensors, given: True,
    ("Gemm", 29): lambda tensors, given: (
        tensors[0].ndim == 2 and (len(tensors) == 2 or given.get("beta") != 0)
    ),
    ("Mod", 28): lambda tensors, given: (tensors[0].dtype.kind in "iu") != bool(given.get("fmod")),
    ("QuantizeLinear", 28): lambda tensors, given: True,
    ("Range", 27): lambda tensors, given: True,
    ("ScatterElements", 29): lambda tensors, given: given.get("reduction") != "mean",
    ("ScatterND", 29): lambda tensors, given: given.get("reduction") != "mean" and tensors[1].shape[-1] > 0,
    ("SpaceToDepth", 28): lambda tensors, given: True,
}


def alike(
    schema: Schema, tensors: Sequence[Array], attributes: Mapping[str, Any]
) -> Iterator[tuple[Schema, int]]:
    """The schema, then each older one while the call keeps its meaning, and an opset that has each."""
    last = max(schema.since_version, _USUAL_OPSET)
    while last >= _OLDEST_OPSET:
        yield schema, min(max(schema.since_version, _USUAL_OPSET), last)
        if not onnx.defs.has(schema.name, schema.since_version - 1, ""):
            return
        older = onnx.defs.get_schema(schema.name, schema.since_version - 1)
        unchanged = _UNCHANGED.get((schema.name, schema.since_version))
        if not (unchanged(tensors, attributes) if unchanged else _wording(older) == _wording(schema)):
            return
        if not set(attributes) <= set(older.attributes):
            return
        schema, last = older, schema.since_version - 1


def _wording(schema: Schema) -> object:
    """All that a version says, but for its types."""
    parameters = [(one.name, one.description) for one in (*schema.inputs, *schema.outputs)]
    attributes = {name: (one.description, one.default_value) for name, one in schema.attributes.items()}
    return schema.doc, parameters, attributes


def takes(parameters: Sequence[Any], codes: Sequence[int | None]) -> bool:
    """Whether a version's inputs or outputs may have these types. The last parameter may repeat."""
    return all(
        f"tensor({onnx.TensorProto.DataType.Name(code).lower()})"
        in parameters[min(at, len(parameters) - 1)].types
        for at, code in enumerate(codes)
        if code is not None
    )
