"""One-line expressions in specs, claims and known-failure files, run by a restricted evaluator."""

import ast
import math
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import zip_longest
from typing import Any

import simpleeval

from opconform.errors import InputError, OperatorError, suggestion
from opconform.tensors.containers import CONTAINERS, Shape, block_for
from opconform.tensors.dtypes import fits, is_float

MAX_LENGTH = 1000


def broadcast(*shapes: Shape) -> Shape:
    """NumPy's own function refuses a shape whose size it could not allocate."""
    lengths = [set(axis) - {1} for axis in zip_longest(*map(reversed, shapes), fillvalue=1)]
    if any(len(axis) > 1 for axis in lengths):
        raise OperatorError(f"the shapes {' and '.join(str(list(one)) for one in shapes)} do not broadcast")
    return tuple(max(axis, default=1) for axis in reversed(lengths))


def _range(*ends: int) -> tuple[int, ...]:
    if len(numbers := range(*ends)) > MAX_LENGTH:
        raise OverflowError(f"a range is longer than the limit of {MAX_LENGTH}")
    return tuple(numbers)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "all": all,
    "any": any,
    "broadcast": broadcast,
    "fits": fits,
    "is_float": is_float,
    "isfinite": math.isfinite,
    "isnan": math.isnan,
    "len": len,
    "max": max,
    "min": min,
    "prod": math.prod,
    "range": _range,
    "sorted": sorted,
    "sum": sum,
    "tuple": tuple,
}
FIELDS = ("shape", "ndim", "size", "dtype", "stype", "block")
_evaluators = threading.local()


@dataclass(frozen=True)
class TensorInfo:
    """All that an expression can see of a tensor."""

    stype: str
    dtype: str
    shape: Shape
    block: Shape = field(default=(), kw_only=True)
    """The shape of its blocks, or `()` if its storage type has none."""

    def stored_as(self, stype: str, block: Shape | None = None) -> "TensorInfo":
        return TensorInfo(stype, self.dtype, self.shape, block=block_for(stype, block or self.block))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def grid(self) -> Shape:
        """The places where it can store an entry. Each cell of a dense tensor is an entry."""
        return self.shape if self.stype == "dense" else CONTAINERS[self.stype].grid(self.shape, self.block)

    @property
    def entry_size(self) -> int:
        return 1 if self.stype == "dense" else CONTAINERS[self.stype].entry_size(self.shape, self.block)

    @property
    def footprint(self) -> int:
        """The elements that it costs even when it stores next to nothing."""
        return (
            self.size if self.stype == "dense" else CONTAINERS[self.stype].footprint(self.shape, self.block)
        )

    @property
    def stores_rows(self) -> bool:
        """Whether it is sparse along its first axis only."""
        return self.stype != "dense" and not CONTAINERS[self.stype].is_matrix


@cache
def parse(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression is longer than the limit of {MAX_LENGTH} characters")
    try:
        return ast.parse(" ".join(text.split()), mode="eval").body
    except (SyntaxError, RecursionError, ValueError) as error:
        raise InputError(f"`{text}` is not an expression: {getattr(error, 'msg', error)}") from None


def check_names(text: str, known: Collection[str], fields: Collection[str] = FIELDS) -> None:
    """Refuse an expression that does not parse, or that uses a name or field it will not have."""
    nodes = list(ast.walk(parse(text)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    allowed = [*known, *FUNCTIONS, *(node.id for node in names if isinstance(node.ctx, ast.Store))]
    for name in names:
        if name.id not in allowed:
            raise InputError(f"unknown name '{name.id}' in `{text}`.{suggestion(name.id, allowed)}")
    for node in nodes:
        if isinstance(node, ast.Attribute) and node.attr not in fields:
            raise InputError(f"a tensor has no '{node.attr}' in `{text}`.{suggestion(node.attr, fields)}")


@cache
def names_in(text: str) -> frozenset[str]:
    return frozenset(node.id for node in ast.walk(parse(text)) if isinstance(node, ast.Name)) - set(FUNCTIONS)


@cache
def lengths_in(text: str) -> frozenset[str]:
    """The names that are used as numbers: not called, and no loop's own."""
    nodes = list(ast.walk(parse(text)))
    called = {
        node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    }
    bound = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return names_in(text) - called - bound


@cache
def words_in(text: str) -> frozenset[str]:
    """The string constants."""
    constants = (node.value for node in ast.walk(parse(text)) if isinstance(node, ast.Constant))
    return frozenset(value for value in constants if isinstance(value, str))


def numbers_in(text: str) -> list[float]:
    """The numeric constants, which hint at where a condition changes its mind."""
    constants = [node.value for node in ast.walk(parse(text)) if isinstance(node, ast.Constant)]
    return [value for value in constants if isinstance(value, int | float) and not isinstance(value, bool)]


def evaluate(text: str, names: Mapping[str, Any], helpers: Mapping[str, Any] | None = None) -> Any:
    if not hasattr(_evaluators, "one"):
        _evaluators.one = simpleeval.EvalWithCompoundTypes()
    evaluator = _evaluators.one
    evaluator.names = names
    evaluator.functions = {**FUNCTIONS, **helpers} if helpers else FUNCTIONS
    try:
        return evaluator.eval(text, previously_parsed=parse(text))
    except (simpleeval.InvalidExpression, ArithmeticError, LookupError, TypeError) as error:
        raise InputError(f"cannot evaluate `{text}`: {error}") from error


def holds_if_defined(text: str, names: Mapping[str, Any], helpers: Mapping[str, Any] | None = None) -> bool:
    """A condition that asks for an axis or an input that the call lacks, or divides by zero, is false."""
    try:
        return bool(evaluate(text, names, helpers))
    except InputError as error:
        if isinstance(error.__cause__, IndexError | ZeroDivisionError) or _reads_skipped(text, names, error):
            return False
        raise


def _reads_skipped(text: str, names: Mapping[str, Any], error: InputError) -> bool:
    owners = (node.value for node in ast.walk(parse(text)) if isinstance(node, ast.Attribute))
    return isinstance(error.__cause__, simpleeval.AttributeDoesNotExist) and any(
        isinstance(owner, ast.Name) and names.get(owner.id, True) is None for owner in owners
    )
