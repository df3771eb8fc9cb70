"""Following shapes through a graph, its subgraphs and its functions, and collecting the calls."""

from collections import ChainMap, Counter
from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import replace
from pathlib import Path

import onnx

from opconform.capture.calls import Call, call_of, operator_of
from opconform.capture.nodes import LeftOut, Node
from opconform.capture.tensors import Known, of_constant, of_type

Scope = MutableMapping[str, Known | None]
Opsets = Mapping[str, int]


def opsets_of(owner: onnx.ModelProto | onnx.FunctionProto) -> dict[str, int]:
    return {one.domain.removesuffix("ai.onnx"): one.version for one in owner.opset_import}


class Walk:
    """It expects a model whose functions have been inlined."""

    def __init__(self, directory: Path, dims: Mapping[str, int]) -> None:
        self.calls: Counter[Call] = Counter()
        self.left_out: dict[tuple[str, str], list[str]] = {}
        """The names of the nodes, by reason and operator."""
        self._directory, self._dims = directory, dims

    def graph(self, graph: onnx.GraphProto, opsets: Opsets, scope: Scope) -> list[Known | None]:
        for tensor in graph.initializer:
            scope.setdefault(tensor.name, of_constant(tensor, self._directory))
        for sparse in graph.sparse_initializer:
            scope[sparse.values.name] = Known(sparse.values.data_type, tuple(sparse.dims))
        declared = {one.name: of_type(one.type, self._dims) for one in (*graph.value_info, *graph.output)}
        for proto in graph.node:
            proto.domain = proto.domain.removesuffix("ai.onnx")
            try:
                self._node(proto, opsets, scope)
            except LeftOut as reason:
                op = f"{proto.domain}.{proto.op_type}".removeprefix(".")
                label = proto.name or next(filter(None, proto.output), "unnamed")
                self.left_out.setdefault((str(reason), op), []).append(label)
            scope.update({name: scope.get(name) or declared.get(name) for name in proto.output})
        return [scope.get(one.name) for one in graph.output]

    def _node(self, proto: onnx.NodeProto, opsets: Opsets, scope: Scope) -> None:
        inputs = {name: known for name in proto.input if name and (known := scope.get(name))}
        node = Node(proto, opsets, inputs)
        if any(one.HasField("g") or one.graphs for one in proto.attribute):
            scope.update(zip(proto.output, self._control_flow(node, scope), strict=False))
            raise LeftOut("control flow has no spec; the nodes inside are counted on their own")
        if node.schema.name == "Constant":
            tensor = node.attributes.get("value")
            found = dict.fromkeys(proto.output, of_constant(tensor, self._directory)) if tensor else None
            scope.update(found or node.outputs())
            return
        if undefined := [name for name in proto.input if name and name not in scope]:
            raise LeftOut(f"nothing before it makes its input '{undefined[0]}'")
        if not inputs.keys() >= set(proto.input) - {""}:
            raise LeftOut("the shape of an input is unknown until the model runs")
        scope.update(outputs := node.outputs())
        if outputs and all(one and one.value is not None for one in outputs.values()):
            raise LeftOut("shapes and small constants settle its result before the model runs")
        opset = operator_of(node).spec.opset or node.schema.since_version
        if node.schema.since_version == opset:
            self.calls[call_of(node)] += 1
        elif node.schema.since_version > opset:
            raise LeftOut(f"its spec follows the older opset {opset}")
        else:
            self.graph(node.converted(opset), {**opsets, "": opset}, dict(inputs))

    def _control_flow(self, node: Node, scope: Scope) -> Sequence[Known | None]:
        """A loop's body is followed for its first iteration."""
        given = [node.inputs.get(name) for name in node.proto.input]
        bodies = {one.name: one.g for one in node.proto.attribute if one.HasField("g")}

        def follow(body: onnx.GraphProto, inputs: Sequence[Known | None]) -> list[Known | None]:
            own = {one.name: of_type(one.type, self._dims) for one in body.input}
            own |= {name: replace(one, value=None) for name, one in zip(own, inputs, strict=False) if one}
            return self.graph(body, node.opsets, ChainMap(own, scope))

        kind = "" if node.proto.domain else node.proto.op_type
        if kind == "If" and given and set(bodies) == {"then_branch", "else_branch"}:
            if given[0] and given[0].value is not None:
                return follow(bodies["then_branch" if given[0].value.any() else "else_branch"], [])
            return list(map(_common, *(follow(body, []) for body in bodies.values())))
        if kind == "Loop" and "body" in bodies:
            counters = [Known(onnx.TensorProto.INT64, ()), Known(onnx.TensorProto.BOOL, ())]
            return list(map(_common, given[2:], follow(bodies["body"], [*counters, *given[2:]])[1:]))
        if kind == "Scan" and "body" in bodies and node.opsets.get("", 0) >= 9:
            states = len(given) - node.attributes.get("num_scan_inputs", 0)
            axes = node.attributes.get("scan_input_axes", [0] * len(given))
            slices = [
                one and _without_axis(one, axis) for one, axis in zip(given[states:], axes, strict=False)
            ]
            return list(map(_common, given[:states], follow(bodies["body"], [*given[:states], *slices])))
        for body in (*bodies.values(), *(body for one in node.proto.attribute for body in one.graphs)):
            follow(body, [])
        return []


def _common(one: Known | None, other: Known | None) -> Known | None:
    if one and other and (one.code, one.shape) == (other.code, other.shape):
        return replace(one, value=None)
    return None


def _without_axis(tensor: Known, axis: int) -> Known:
    kept = (length for at, length in enumerate(tensor.shape) if axis not in (at, at - len(tensor.shape)))
    return Known(tensor.code, tuple(kept))
