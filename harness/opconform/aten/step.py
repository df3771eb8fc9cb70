"""What a rule may ask about the node that it computes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from opconform.aten.graph import Graph, Node, Value
from opconform.aten.numbers import Numbers, is_real
from opconform.definitions.estimates import plain
from opconform.judge.bounds.estimate import Estimate
from opconform.tensors.containers import Shape
from opconform.tensors.dtypes import finfo


@dataclass(frozen=True)
class Step:
    node: Node
    graph: Graph
    numbers: Numbers
    wants_all: bool
    """Whether results that the graph does not use may be needed later."""

    @property
    def shape(self) -> Shape:
        return self.shape_of(0)

    @property
    def dtype(self) -> str:
        return next(result.dtype for result in self.node.results if result)

    @property
    def operand_dtype(self) -> str:
        return self.node.operands[0].result.dtype

    def shape_of(self, index: int) -> Shape:
        return Value(self.node, index).result.shape

    def wants(self, index: int) -> bool:
        """A rule may give None for any other result. That saves work, and choices among ties."""
        is_used = self.wants_all or Value(self.node, index) in self.graph.last_uses
        return is_used and self.node.results[index] is not None

    def scalar(self, number: Any) -> Any:
        return self.numbers.scalar(number, self.dtype)

    def full(self, value: Any, index: int = 0) -> Any:
        shape, dtype = Value(self.node, index).result
        return self.numbers.full(shape, value, dtype)

    def rounded(self, x: Any, dtype: str | None = None) -> Any:
        """Mark that eager torch may hold `x` in this type, or else in the result's."""
        dtype, arithmetic = dtype or self.dtype, self.numbers.arithmetic
        rounds = is_real(dtype) and (arithmetic is None or arithmetic.precision.stepwise)
        return self.numbers.rounded(x, dtype) if rounds else x

    def masked(self, x: Any) -> Any:
        """The least number of a type is a mask, like −∞. As a number it would overflow, and hide its row."""
        if not isinstance(x, Estimate):
            return x
        least = [
            float(finfo(one.result.dtype).min) for one in self.node.operands if is_real(one.result.dtype)
        ]
        values = plain(x)
        if not least or values.min(initial=0) > max(least):
            return x
        return np.where(np.isin(values, [*least, float(finfo(x.dtype).min)]), -np.inf, x)
