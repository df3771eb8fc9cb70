"""One node with the tensors that reach it: its outputs, and its form in a newer opset."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper, shape_inference, version_converter
from onnx.reference import ReferenceEvaluator

from opconform.capture.tensors import MOST_FOLLOWED, Known, of_array, of_type


class LeftOut(Exception):
    """A node gives no workload. The message says why."""


@dataclass(frozen=True, eq=False)
class Node:
    proto: onnx.NodeProto
    opsets: Mapping[str, int]
    inputs: Mapping[str, Known]
    """By the names that they have in the graph."""

    @cached_property
    def schema(self) -> onnx.defs.OpSchema:
        domain = self.proto.domain
        if domain not in self.opsets or not onnx.defs.has(self.proto.op_type, self.opsets[domain], domain):
            raise LeftOut("it is neither in the standard nor a function that can be inlined")
        if not domain and self.opsets[domain] > onnx.defs.onnx_opset_version():
            raise LeftOut(f"opset {self.opsets[domain]} is newer than the installed onnx")
        return onnx.defs.get_schema(self.proto.op_type, self.opsets[domain], domain)

    @cached_property
    def attributes(self) -> dict[str, Any]:
        return {one.name: helper.get_attribute_value(one) for one in self.proto.attribute}

    @property
    def _values(self) -> dict[str, Any]:
        return {name: one.value for name, one in self.inputs.items() if one.value is not None}

    @property
    def _imports(self) -> list[onnx.OperatorSetIdProto]:
        return [helper.make_opsetid(*pair) for pair in self.opsets.items()]

    def outputs(self) -> dict[str, Known | None]:
        """Their values are computed where shapes and constants settle them, as later shapes may need them."""
        types = {name: one.type for name, one in self.inputs.items()}
        data = {name: numpy_helper.from_array(value, name) for name, value in self._values.items()}
        try:
            inferred = shape_inference.infer_node_outputs(
                self.schema, self.proto, types, data, opset_imports=self._imports
            )
        except (shape_inference.InferenceError, onnx.checker.ValidationError, ValueError) as error:
            raise LeftOut(f"it is not valid at these shapes: {_first_line(error)}") from None
        outputs = {name: of_type(kind, {}) for name, kind in inferred.items() if name}
        if all(one is None or one.size <= MOST_FOLLOWED for one in outputs.values()):
            outputs |= self._computed()
        return outputs

    def _computed(self) -> dict[str, Known]:
        feeds = {}
        if self.proto.op_type in ("Shape", "Size"):
            feeds = {name: np.broadcast_to(False, one.shape) for name, one in self.inputs.items()}
        if len(self._values | feeds) < len(self.inputs) or self.schema.non_deterministic:
            return {}
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                results = ReferenceEvaluator(self._model()).run(None, feeds)
            pairs = zip(filter(None, self.proto.output), results, strict=True)
            return {name: of_array(np.asarray(value)) for name, value in pairs if not isinstance(value, list)}
        except Exception:  # The evaluator may raise anything. The values then stay unknown.
            return {}

    def converted(self, opset: int) -> onnx.GraphProto:
        """The nodes that do its work in another opset. The graph's inputs keep their names."""
        try:
            return version_converter.convert_version(self._model(), opset).graph
        except (RuntimeError, IndexError, version_converter.ConvertError, shape_inference.InferenceError):
            raise LeftOut(f"onnx cannot convert it from opset {self.opsets['']} to {opset}") from None

    def _model(self) -> onnx.ModelProto:
        fed = {name: one for name, one in self.inputs.items() if one.value is None}
        graph = helper.make_graph(
            [self.proto],
            "node",
            [helper.make_value_info(name, one.type) for name, one in fed.items()],
            [helper.make_empty_tensor_value_info(name) for name in self.proto.output if name],
            [numpy_helper.from_array(value, name) for name, value in self._values.items()],
        )
        return helper.make_model(graph, opset_imports=self._imports)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200]
