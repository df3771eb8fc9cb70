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

from opconform_numba.compiler.library import has_vector_library
from opconform_numba.compiler.tasks import Compiled, Task, numba_type, pack

# Without numba's runtime a loop cannot allocate, and compiles faster.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, "no_cpython_wrapper": True}


class Loop:
    """A serial function of `start`, `stop` and more, which returns an integer or nothing, and needs no GIL.

    Its array arguments become flat spans. One that it writes must be C-contiguous; any other is copied
    if it is not. The plain Python functions that it calls are compiled into it.
    """

    def __init__(self, function: Callable[..., Any], fastmath: frozenset[str], **bound: Hashable) -> None:
        self._function, self._fastmath, self._bound = function, fastmath, bound
        self._compiled: dict[Hashable, Compiled] = {}
        self._variants: dict[Hashable, Loop] = {}

    def using(self, **bound: Hashable) -> "Loop":
        """The same loop with some of its global names bound to other functions or constants."""
        key = tuple(bound.items())
        if key not in self._variants:
            self._variants[key] = Loop(self._function, self._fastmath, **self._bound | bound)
        return self._variants[key]

    def __call__(self, start: int, stop: int, *args: Any) -> int:
        return self.task(*args)(start, stop)

    def task(self, *args: Any) -> Task:
        """Fix all arguments but the leading `start` and `stop`."""
        fields: list[Any] = []
        arrays: list[Any] = []
        kinds = pack(args, fields, arrays)
        if kinds not in self._compiled:
            self._compiled[kinds] = Compiled(self._compile(tuple(map(numba_type, (int, int, *kinds)))), kinds)
        return self._compiled[kinds].task(fields, arrays)

    def _compile(self, signature: tuple[Any, ...]) -> int:
        """Returns the address of the machine code."""
        function = _linked(self._function, self._bound, f"{signature} {sorted(self._fastmath)}")
        jit = partial(numba.njit, function, fastmath=set(self._fastmath), **_OPTIONS)
        try:
            dispatcher = jit(cache=True)
        except RuntimeError:  # No directory is writable.
            dispatcher = jit()
        dispatcher.compile(signature)
        _alive.append(dispatcher)
        compiled = dispatcher.overloads[signature]
        return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


BOUND_LATER: Any = None
"""The value of a global name that `Loop.using` binds."""

_alive: list[Any] = []
"""A dispatcher owns its machine code."""


def loop(function: Callable[..., Any]) -> Loop:
    return Loop(function, frozenset())


def summing_loop(function: Callable[..., Any]) -> Loop:
    """A loop whose sums may be regrouped and fused. NaN and the infinities keep their meaning."""
    return Loop(function, frozenset({"contract", "reassoc"}))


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
    return numba.njit(_linked(function, {}, ""), forceinline=True, **_OPTIONS)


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
    files = sorted(Path(__file__).parent.glob("*.py"))
    return " ".join([*(_file_digest(str(path)) for path in files), str(has_vector_library())])
