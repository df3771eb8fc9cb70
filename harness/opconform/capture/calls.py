"""A node as an entry of a workloads file."""

from dataclasses import dataclass, field
from typing import Any

from onnx import helper

from opconform.capture.nodes import LeftOut, Node
from opconform.capture.tensors import Known
from opconform.errors import OperatorError
from opconform.spec.arguments import argument_names, split_arguments
from opconform.spec.attributes import setting
from opconform.spec.catalog import catalog
from opconform.spec.expression import TensorInfo
from opconform.spec.operator import Operator
from opconform.spec.plan import Plan, infer
from opconform.tensors.dtypes import DTYPES, is_float

_NAMESPACE = "onnx:"
_MOST_KEPT_INTEGERS = 16


@dataclass(frozen=True)
class Call:
    op: str
    text: str
    """Two calls are the same if this is."""
    fields: dict[str, Any] = field(compare=False)


def operator_of(node: Node) -> Operator:
    name = _NAMESPACE + node.proto.op_type
    if node.proto.domain or name not in catalog().namespaced:
        raise LeftOut("it has no spec")
    return catalog().operator(name)


def call_of(node: Node) -> Call:
    """Of a node in the opset that its spec follows."""
    operator = operator_of(node)
    spec = operator.complete.spec
    arguments: list[Any] = [node.inputs.get(name) for name in node.proto.input]
    for at, (name, known) in enumerate(zip(argument_names(spec), arguments, strict=False)):
        if name in spec.attributes and known:
            if known.value is None:
                raise LeftOut(f"the value of its input '{name}' is not in the file, or depends on the data")
            arguments[at] = known.value
    attributes = dict(node.attributes)
    wanted = [
        name
        for (name, output), used in zip(spec.outputs.items(), node.proto.output, strict=False)
        if used and output.optional
    ]
    if wanted:
        attributes["outputs"] = wanted
    if node.proto.op_type == "Split" and not any(node.proto.input[1:]):
        # Older opsets leave the count to the list of outputs, and onnx's converter does not always add it.
        attributes.setdefault("num_outputs", len(node.proto.output))
    try:
        variant, tensors, attributes = split_arguments(operator, arguments, attributes)
        plan = infer(variant, list(map(_info, tensors)), attributes)
    except OperatorError as error:
        raise LeftOut(f"its spec refuses the call: {str(error).removeprefix(f'{operator.name}: ')}") from None
    fields = _fields(plan, tensors)
    return Call(operator.name, repr(fields), fields)


def _info(tensor: Known) -> TensorInfo:
    try:
        dtype = helper.tensor_dtype_to_np_dtype(tensor.code).name.replace("object", "string")
    except KeyError:
        dtype = f"number {tensor.code}"
    if dtype not in DTYPES:
        raise LeftOut(f"the specs do not cover the type {dtype}")
    return TensorInfo("dense", dtype, tensor.shape)


def _fields(plan: Plan, tensors: list[Known]) -> dict[str, Any]:
    spec, inputs = plan.operator.spec, {}
    kept = [_is_setting(one, info.dtype) for one, info in zip(tensors, plan.inputs, strict=True)]
    for name, info, tensor, is_kept in zip(spec.inputs, plan.inputs, tensors, kept, strict=True):
        entry: dict[str, Any] = {"shape": list(info.shape)}
        if spec.inputs[name].dtype != "T":
            entry["dtype"] = info.dtype
        if is_kept and tensor.value is not None and not all(kept):
            entry["values"] = tensor.value.ravel().tolist()
        inputs[name] = entry
    attributes = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in plan.attrs.items()
        if (kind := spec.attributes[name]).required or value != setting(spec, name, kind.default, plan.dtype)
    }
    return {"dtype": plan.dtype, "inputs": inputs} | ({"attributes": attributes} if attributes else {})


def _is_setting(tensor: Known, dtype: str) -> bool:
    """An exponent, a limit or a few indices decide what a call does. Other constants are weights."""
    return tensor.value is not None and 0 < tensor.size <= (1 if is_float(dtype) else _MOST_KEPT_INTEGERS)
