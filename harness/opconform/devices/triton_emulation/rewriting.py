"""A kernel's source as a Python function that means what the compiler takes it to mean.

In plain Python, `a and b` on two masks is `b`, a loop counter never overflows and has no `.to`, and `max`
of two blocks is one of them.
"""

import ast
import builtins
import inspect
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import triton.language as tl
from triton.language.extra import libdevice as declared
from triton.language.extra.cuda import libdevice as defined
from triton.runtime.interpreter import interpreter_semantic as semantic
from triton.runtime.jit import JITFunction

from opconform.devices.triton_emulation import state


class BranchOnBlock(Exception):
    """Only a scalar has a truth value. A function that combines scalars may ask for it."""


def interpreted(kernel: Any) -> Callable[..., Any]:
    if "interpreted" not in vars(kernel):
        tree = ast.fix_missing_locations(_Rewriter().visit(kernel.parse()))
        lines, first = inspect.getsourcelines(kernel.fn)
        decorators = next(at for at, line in enumerate(lines) if line.lstrip().startswith("def "))
        ast.increment_lineno(tree, first + decorators - 1)
        scope = kernel.get_capture_scope() | {helper.__name__: helper for helper in _HELPERS}
        defined_here: dict[str, Any] = {}
        exec(builtins.compile(tree, kernel.fn.__code__.co_filename, "exec"), scope, defined_here)
        (kernel.interpreted,) = defined_here.values()
        kernel.interpreted.__defaults__ = kernel.fn.__defaults__
        kernel.interpreted.__kwdefaults__ = kernel.fn.__kwdefaults__
    function: Callable[..., Any] = kernel.interpreted
    return function


def _call(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    state.current().steps += 1
    function = tl.core._unwrap_if_constexpr(function)
    if isinstance(function, JITFunction):
        return interpreted(function)(*arguments, **keywords)
    if function is range:
        return counted_range(*arguments)
    if (function is min or function is max) and any(isinstance(one, tl.tensor) for one in arguments):
        return reduce(
            lambda a, b: (tl.minimum if function is min else tl.maximum)(a, b, **keywords), arguments
        )
    if getattr(function, "__module__", None) == declared.__name__:
        function = getattr(defined, function.__name__)
    # One that was imported by its name has escaped the interpreter's patches.
    if tl.core.is_builtin(function):
        keywords["_semantic"] = semantic
    return function(*arguments, **keywords)


def counted_range(arg1: Any, arg2: Any = None, step: Any = None, *_: Any, **__: Any) -> Iterator[Any]:
    bounds = [*((0, arg1) if arg2 is None else (arg1, arg2)), 1 if step is None else step]
    dtype = reduce(semantic.integer_promote_impl, [semantic.to_tensor(bound).dtype for bound in bounds])
    emulation, counters = state.current(), range(*bounds)
    before = emulation.steps
    for done, counter in enumerate(counters, 1):
        yield semantic.scalar_constant(counter, dtype)
        emulation.require_time_for((emulation.steps - before) * len(counters) // done)


def _assigned(value: Any, unpacks: bool) -> Any:
    """A number that is assigned to a plain name becomes a tensor."""
    state.current().steps += 1
    return [_assigned(one, False) for one in value] if unpacks else semantic.to_tensor(value, False)


def _logical(is_and: bool, *operands: Callable[[], Any]) -> Any:
    """Only a constant cuts the evaluation short."""
    tensors = []
    for operand in operands:
        if isinstance(value := operand(), tl.tensor):
            tensors.append(value)
        elif bool(value) != is_and:
            return value
    return reduce(semantic.logical_and if is_and else semantic.logical_or, tensors) if tensors else value


def _truth(value: Any) -> bool:
    if isinstance(value, tl.tensor) and value.handle.data.size != 1:
        raise BranchOnBlock
    return bool(value)


def _negated(value: Any) -> Any:
    return semantic.not_(value) if isinstance(value, tl.tensor) else not value


def _value_of(constant: Any) -> Any:
    """Constants are passed as they are, not as `tl.constexpr`."""
    return getattr(constant, "value", constant)


_HELPERS: tuple[Callable[..., Any], ...] = (_call, _assigned, _logical, _truth, _negated, _value_of)


def _calling(helper: Callable[..., Any], *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(helper.__name__, ast.Load()), list(arguments), [])


def _lazily(is_and: bool, operands: list[ast.expr]) -> ast.Call:
    nothing = ast.arguments([], [], None, [], [], None, [])
    return _calling(_logical, ast.Constant(is_and), *(ast.Lambda(nothing, operand) for operand in operands))


class _Rewriter(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        return ast.copy_location(self._rewritten(node), node)

    def _rewritten(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.arguments():
                node.defaults, node.kw_defaults = [], [None] * len(node.kwonlyargs)
            case ast.arg():
                node.annotation = None
            case ast.FunctionDef():
                node.returns = None
            case ast.Call():
                node.func, node.args = ast.Name(_call.__name__, ast.Load()), [node.func, *node.args]
            case ast.Assign():
                node.value = _calling(
                    _assigned, node.value, ast.Constant(isinstance(node.targets[0], ast.Tuple))
                )
            case ast.If() | ast.IfExp():
                node.test = _calling(_truth, node.test)
            case ast.BoolOp():
                return _lazily(isinstance(node.op, ast.And), node.values)
            case ast.Compare() if len(node.ops) > 1:
                links = zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)
                return _lazily(True, [ast.Compare(left, [sign], [right]) for left, sign, right in links])
            case ast.UnaryOp(op=ast.Not()):
                return _calling(_negated, node.operand)
            case ast.Attribute(attr="value", ctx=ast.Load()):
                return _calling(_value_of, node.value)
            case ast.Assert():  # Like `tl.device_assert`, it does nothing unless Triton is debugging.
                return ast.Pass()
        return node
