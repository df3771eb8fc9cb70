"""Running a graph on NumPy's arrays, or on any that stand in for them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform.aten.graph import CONSTANT, INPUT, Graph, Node, Value
from opconform.aten.numbers import Numbers, doubt, is_real
from opconform.aten.rules import Rule, rule_for
from opconform.aten.step import Step
from opconform.judge.bounds.arithmetic import Arithmetic
from opconform.judge.bounds.estimate import Estimate
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import cast
from opconform.tracing import NoRule, StandIn
from opconform.tracing.stand_in import freed

_ARITHMETIC = ("add", "sub", "mul")


def unfollowed(node: Node) -> NoRule:
    return NoRule(
        node.source.called, "Write that step with simpler operators", f"It is called {node.source.line}"
    )


def _is_last_rounding(step: Step) -> bool:
    """The judge allows every output its last rounding, and torch rounds a basic operation only once."""
    node = step.node
    is_basic = node.name in _ARITHMETIC and node.source.called.rstrip("_") == f"aten.{node.name}"
    return (
        is_basic
        and node.options.get("alpha", 1) == 1
        and node in step.graph.last_steps
        and not step.wants_all
    )


class Run:
    """One call of a reference. While that is still being traced, parts of its graph can be asked for."""

    def __init__(self, inputs: Sequence[Array]) -> None:
        self.numbers = Numbers(inputs)
        self.inputs = inputs
        self._values: dict[Value, Any] = {}
        self._done: set[Node] = set()
        self._tables: set[Node] = set()
        """The nodes that no input of floats reaches."""

    def so_far(self, values: Sequence[Value]) -> list[Any]:
        return self._evaluate(Graph.of(values, self._done), is_last=False)

    def outputs(self, graph: Graph) -> tuple[Array, ...]:
        rest = Graph.of(graph.outputs, self._done) if self._done else graph
        return tuple(map(self._finished, self._evaluate(rest, is_last=True), graph.outputs))

    def _finished(self, x: Any, value: Value) -> Any:
        if not isinstance(x, StandIn):
            x = np.array(x, order="C")
        if self.numbers.is_undecided:
            x = freed(self.numbers.real(x), np.True_)
        if isinstance(x, Estimate) and is_real(value.result.dtype):
            return x.under(x.arithmetic.storing(value.result.dtype))
        return x

    @np.errstate(all="ignore")
    def _evaluate(self, graph: Graph, is_last: bool) -> list[Any]:
        for node in graph.nodes:
            results = self._results(Step(node, graph, self.numbers, wants_all=not is_last))
            if all(value.node in self._tables for value in node.operands):
                results = self._as_table(node, results)
            self._values |= {Value(node, at): x for at, x in enumerate(results) if x is not None}
            self._done.add(node)
            for value in set(node.operands) if is_last else ():
                if graph.last_uses[value] is node:
                    del self._values[value]
        return [self._values[value] for value in graph.outputs]

    def _as_table(self, node: Node, results: list[Any]) -> list[Any]:
        """Arithmetic on a mask is exact. Its bound would be vast once `1 - mask` is scaled to −10³⁸."""
        if node.op == INPUT and is_real(Value(node).result.dtype):
            return results
        self._tables.add(node)
        if node.name not in _ARITHMETIC or not isinstance(x := results[0], Estimate):
            return results
        operands = [self._values[value] for value in node.operands]
        if any(doubt(one).any() for one in operands) or not (x.value == np.rint(x.value)).all():
            return results
        is_exact = is_real(dtype := Value(node).result.dtype) and (cast(x.value, dtype) == x.value).all()
        is_whole = all(float(one).is_integer() for one in node.args if isinstance(one, int | float))
        return [self.numbers.real(x.value)] if is_exact and is_whole else results

    def _results(self, step: Step) -> list[Any]:
        node = step.node
        if node.op in (INPUT, CONSTANT):
            given = self.inputs[node.args[0]] if node.op == INPUT else node.args[0]
            return [self.numbers.real(given) if is_real(step.dtype) else given]
        if (rule := rule_for(node.op)) is None:
            raise unfollowed(node)
        if all(0 in result.shape for result in node.results if result):
            return [result and step.full(0, at) for at, result in enumerate(node.results)]
        arithmetic = self._own_arithmetic(step, rule)

        def argument(given: Any) -> Any:
            if not isinstance(given, Value):
                return tuple(map(argument, given)) if isinstance(given, tuple) else given
            x = self._values[given]
            if rule.kind in ("selects", "computes"):
                x = self.numbers.converted(x, given.result.dtype, step.dtype)
                x = x.view(np.uint8) if isinstance(x, np.ndarray) and x.dtype == bool else x
            return x.under(arithmetic) if arithmetic and isinstance(x, Estimate) else x

        options = {
            name: argument(x) for name, x in (node.options | {"step": step}).items() if name in rule.keywords
        }
        returned = rule.function(*map(argument, node.args), **options)
        results = returned if isinstance(returned, tuple) else (returned,)
        return [self._typed(x, step, rule, at) if step.wants(at) else None for at, x in enumerate(results)]

    def _own_arithmetic(self, step: Step, rule: Rule) -> Arithmetic | None:
        """None if it is that of the whole run."""
        arithmetic = self.numbers.arithmetic
        if arithmetic is None or rule.kind in ("moves", "selects") or not is_real(step.dtype):
            return None
        return arithmetic.for_a_step(step.dtype, adds_in_place=rule.kind == "accumulates")

    def _typed(self, x: Any, step: Step, rule: Rule, index: int) -> Any:
        shape, dtype = Value(step.node, index).result
        assert np.shape(x) == shape, f"{step.node.op} gave the shape {np.shape(x)}, and torch says {shape}"
        if is_real(dtype):
            x = self.numbers.real(x)
            return (
                x if rule.kind in ("moves", "selects") or _is_last_rounding(step) else step.rounded(x, dtype)
            )
        if not isinstance(x, StandIn):
            return x if isinstance(x, np.ndarray) and x.dtype == dtype else np.asarray(x).astype(dtype)
        x = self.numbers.real(x)
        return x != 0 if dtype == "bool" and rule.kind == "computes" else x
