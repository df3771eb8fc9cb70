"""Lazy compilation, cached on disk.

numba's own cache has one index per function, which loses or mixes up entries when two processes save at once,
and it only notices edits to that function's file. So each specialization gets a dispatcher and a cache file
of its own, named by a hash of its argument types and of all the source that it depends on.
"""

import hashlib
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np

from opconform_numba.compiler.span import SpanType

# Without numba's runtime a loop cannot allocate, and compiles faster.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class Loop:
    """A serial function that runs without the GIL. Its array arguments become flat spans.

    An array that it writes must be C-contiguous; any other is copied if it is not.
    The plain Python functions that it calls are compiled into it.
    """

    def __init__(self, function: Callable[..., Any], fastmath: frozenset[str], **bound: Hashable) -> None:
        self._function, self._fastmath, self._bound = function, fastmath, bound
        self._compiled: dict[Hashable, Callable[..., Any]] = {}
        self._variants: dict[Hashable, Loop] = {}

    def using(self, **bound: Hashable) -> "Loop":
        """The same loop with some of its global names bound to other functions or constants."""
        key = tuple(bound.items())
        if key not in self._variants:
            self._variants[key] = Loop(self._function, self._fastmath, **self._bound | bound)
        return self._variants[key]

    def __call__(self, *args: Any) -> Any:
        flat = _flattened(args)
        return self._specialized(flat)(*flat)

    def over_ranges(self, *args: Any) -> Callable[[int, int], Any]:
        """Fix all arguments but the leading `start` and `stop`."""
        flat = _flattened(args)
        compiled = self._specialized((0, 0, *flat))
        return lambda start, stop: compiled(start, stop, *flat)

    def _specialized(self, args: tuple[Any, ...]) -> Callable[..., Any]:
        key = _kind(args)
        if key not in self._compiled:
            self._compiled[key] = self._compile(tuple(map(_numba_type, args)))
        return self._compiled[key]

    def _compile(self, signature: tuple[Any, ...]) -> Callable[..., Any]:
        function = _linked(self._function, self._bound, f"{signature} {sorted(self._fastmath)}")
        jit = partial(numba.njit, function, nogil=True, fastmath=set(self._fastmath), **_OPTIONS)
        try:
            dispatcher = jit(cache=True)
        except RuntimeError:  # No directory is writable.
            dispatcher = jit()
        entry_point: Callable[..., Any] = dispatcher.compile(signature)
        _alive.append(dispatcher)
        return entry_point


BOUND_LATER: Any = None
"""The value of a global name that `Loop.using` binds."""

_alive: list[Any] = []
"""A dispatcher owns its machine code."""


def loop(function: Callable[..., Any]) -> Loop:
    return Loop(function, frozenset())


def summing_loop(function: Callable[..., Any]) -> Loop:
    """A loop whose sums may be regrouped and fused. NaN and the infinities keep their meaning."""
    return Loop(function, frozenset({"contract", "reassoc"}))


def _flattened(args: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(
        [
            arg.ravel() if isinstance(arg, np.ndarray) else _flattened(arg) if type(arg) is tuple else arg
            for arg in args
        ]
    )


def _kind(arg: Any) -> Any:
    if isinstance(arg, np.ndarray):
        return (np.ndarray, arg.dtype)
    return tuple(map(_kind, arg)) if type(arg) is tuple else type(arg)


def _numba_type(arg: Any) -> Any:
    if isinstance(arg, np.ndarray):
        return SpanType(arg.dtype.name)
    return numba.types.Tuple([_numba_type(one) for one in arg]) if type(arg) is tuple else numba.typeof(arg)


def _globals_used(function: Callable[..., Any], bound: Mapping[str, Any]) -> dict[str, Any]:
    scope = {**function.__globals__, **bound}
    return {name: scope[name] for name in function.__code__.co_names if name in scope}


def _linked(function: Callable[..., Any], bound: Mapping[str, Any], variant: str) -> FunctionType:
    """A copy of the function that calls compiled functions, under a name that no other code has."""
    if function.__closure__:
        raise TypeError(f"{function.__qualname__} is a closure, whose values the cache cannot see")
    called = {
        name: _inlined(value) if isinstance(value, FunctionType) else value
        for name, value in _globals_used(function, bound).items()
    }
    copy = FunctionType(function.__code__, function.__globals__ | called)
    facts = "\n".join([_compiler_digest(), variant, *_dependencies(function, bound)])
    copy.__qualname__ = f"{function.__name__.strip('<>')}_{_digest(facts.encode())}"
    return copy


@cache
def _inlined(function: FunctionType) -> Any:
    return numba.njit(_linked(function, {}, ""), forceinline=True, no_cpython_wrapper=True, **_OPTIONS)


def _dependencies(function: Callable[..., Any], bound: Mapping[str, Any]) -> Iterator[str]:
    code = function.__code__
    # Positions tell apart two lambdas on one line.
    yield f"{_file_digest(code.co_filename)} {code.co_qualname} {list(code.co_positions())}"
    for name, value in _globals_used(function, bound).items():
        if isinstance(value, FunctionType):
            yield from _dependencies(value, {})
        elif isinstance(value, int | float | np.generic):
            yield f"{name} = {value!r}"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


@cache
def _file_digest(path: str) -> str:
    return _digest(Path(path).read_bytes())


@cache
def _compiler_digest() -> str:
    return " ".join(_file_digest(str(path)) for path in sorted(Path(__file__).parent.glob("*.py")))
