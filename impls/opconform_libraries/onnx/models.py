"""A call as a model of one node."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from opconform.spec.plan import Plan
from opconform_libraries.onnx import NAMESPACE, Array, Model
from opconform_libraries.onnx.opsets import Schema, alike, takes

_LEAST_IR_VERSION = 4
"""Before it, each constant had to be an input of the graph as well."""
_TYPES = Schema.AttrType


def code_of(dtype: Any) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def models_of(plan: Plan, tensors: Sequence[Array | None]) -> Iterator[Model]:
    """The call in the spec's opset, and then in each older one in which it means the same.

    The graph's inputs are the tensors. Inputs that steer the call, such as axes, are constants.
    """
    spec = plan.operator.spec
    newest = onnx.defs.get_schema(spec.name.removeprefix(NAMESPACE), spec.opset)
    attributes = _attributes(plan, newest)
    arguments, constants = _arguments(plan, newest, tensors)
    inputs = _trimmed(["" if one is None else f"x{at}" for at, one in enumerate(arguments)])
    outputs = _trimmed(["" if info is None else f"y{at}" for at, info in enumerate(plan.outputs)])
    node = helper.make_node(newest.name, inputs, outputs)
    node.attribute.extend(
        helper.make_attribute(name, value, attr_type=newest.attributes[name].type)
        for name, value in attributes.items()
    )
    given = [(at, f"x{at}", one) for at, one in enumerate(arguments) if one is not None]
    graph = helper.make_graph(
        [node],
        newest.name,
        [_declared(name, one.dtype, one.shape) for at, name, one in given if at not in constants],
        # The lengths of a result are the runtime's to work out.
        [_declared(f"y{at}", one.dtype, [None] * one.ndim) for at, one in enumerate(plan.outputs) if one],
        [numpy_helper.from_array(one, name) for at, name, one in given if at in constants],
    )
    input_codes = [None if one is None else code_of(one.dtype) for one in arguments]
    output_codes = [code_of(info.dtype) if info else None for info in plan.outputs]
    for schema, opset in alike(newest, [one for one in tensors if one is not None], attributes):
        if takes(schema.inputs, input_codes) and takes(schema.outputs, output_codes):
            yield _model(graph, opset)


def identity(code: int, opset: int) -> Model:
    """The plainest model that has this type and this opset."""
    ends = [[helper.make_tensor_value_info(name, code, [1])] for name in "xy"]
    return _model(helper.make_graph([helper.make_node("Identity", ["x"], ["y"])], "identity", *ends), opset)


def _model(graph: onnx.GraphProto, opset: int) -> Model:
    imports = [helper.make_opsetid("", opset)]
    version = max(helper.find_min_ir_version_for(imports, ignore_unknown=True), _LEAST_IR_VERSION)
    return helper.make_model(graph, opset_imports=imports, ir_version=version)


def _declared(name: str, dtype: Any, shape: Sequence[int | None]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, code_of(dtype), shape)


def _trimmed(names: list[str]) -> list[str]:
    while names and not names[-1]:
        names.pop()
    return names


def _arguments(plan: Plan, schema: Schema, tensors: Sequence[Array | None]) -> tuple[list[Array], set[int]]:
    """The node's inputs, and the positions of the constants among them."""
    arguments = list(tensors)
    steering = {
        one.input: name for name, one in plan.operator.spec.attributes.items() if one.input is not None
    }
    for position, name in sorted(steering.items()):
        value, types = plan.attrs[name], schema.inputs[position].types
        if schema.inputs[position].type_str == schema.inputs[0].type_str and plan.inputs:
            dtype = plan.inputs[0].dtype
        elif plan.operator.spec.attributes[name].type in ("float", "floats"):
            dtype = "float32"
        else:
            dtype = "int64" if "tensor(int64)" in types else "bool"
        arguments.insert(position, None if value is None else np.array(value, dtype))
    return arguments, set(steering)


def _attributes(plan: Plan, schema: Schema) -> Mapping[str, Any]:
    """In ONNX's form. Those at their defaults are left to the runtime, as an exporter would leave them."""
    attributes = {}
    for name, value in plan.attrs.items():
        if value is None or name not in schema.attributes:
            continue
        declared = schema.attributes[name]
        if plan.operator.spec.attributes[name].type == "dtype":
            value = code_of(value)
        elif declared.type == _TYPES.INT:
            value = int(value)
        elif declared.type == _TYPES.FLOAT:
            value = float(value)
        if helper.make_attribute(name, value, attr_type=declared.type) != declared.default_value:
            attributes[name] = value
    return attributes
