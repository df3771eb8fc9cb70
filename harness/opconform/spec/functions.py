"""The Python functions that specs name: in a module, in a file beside the spec, or lent by a caller."""

import builtins
import hashlib
import inspect
import os
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from opconform.errors import InputError, suggestion
from opconform.tensors.containers import Tensor
from opconform.tensors.dtypes import dtype_name

Function = Callable[..., Any]

_lent: dict[str, Function] = {}
_loans = count(1)


def anchored(name: str, directories: Sequence[Path]) -> str:
    """`module:function` or `file.py:function`, with the file's absolute path if a directory holds it."""
    module, _, function = name.rpartition(":")
    relative = module if is_file(name) else module.replace(".", "/") + ".py"
    found = (path for directory in directories if (path := directory / relative).is_file())
    return next((f"{path.resolve()}:{function}" for path in found), name)


def is_file(name: str) -> bool:
    return name.rpartition(":")[0].lower().endswith(".py")


def is_lent(name: str) -> bool:
    return name in _lent


def short(name: str) -> str:
    """A function's path without the directory, which means nothing on another machine."""
    return os.path.basename(name) if is_file(name) else name  # noqa: PTH119


@contextmanager
def lent(function: Function) -> Iterator[str]:
    """Register a function under a temporary name, so that a spec can refer to it."""
    name = f"memory.{next(_loans)}:function"
    _lent[name] = function
    try:
        yield name
    finally:
        del _lent[name]
        _keywords.cache_clear()  # It would keep the function alive, and with it perhaps a whole model.


def resolve(name: str) -> Function:
    return _lent[name] if name in _lent else _load(name)


@cache
def _load(name: str) -> Function:
    module_name, _, attribute = name.rpartition(":")
    try:
        module = _module_at(Path(module_name)) if is_file(name) else pkgutil.resolve_name(f"{module_name}:")
    except Exception as error:
        raise InputError(f"cannot load the function {name}: {describe(error)}") from None
    function: Function | None = getattr(module, attribute, None)
    if not callable(function):
        known = [key for key, value in vars(module).items() if callable(value) and key[0] != "_"]
        raise InputError(f"{module_name} has no function '{attribute}'.{suggestion(attribute, known)}")
    return function


@lru_cache(maxsize=1024)
def _keywords(function: Callable[..., Any]) -> tuple[frozenset[str], bool]:
    """The names of a function's parameters, and whether it takes any other."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # A built-in function may have no signature.
        return frozenset(), True
    names = frozenset(parameter.name for parameter in parameters)
    return names, any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)


def wants_dtypes(function: Callable[..., Any]) -> bool:
    """Whether it asks for its inputs' own types, which the arrays that it gets may not show."""
    return "dtypes" in _keywords(function)[0]


def apply(
    function: Callable[..., Any],
    inputs: Sequence[Tensor],
    attrs: Mapping[str, Any],
    originals: Sequence[Tensor] | None = None,
) -> tuple[Tensor, ...]:
    """Call a reference function with the attributes that it takes. The result is always a tuple.

    `originals` are the inputs before they were widened or given error bounds.
    """
    names, takes_any = _keywords(function)
    keywords = {key: attrs[key] for key in attrs if takes_any or key in names}
    if wants_dtypes(function):
        keywords.setdefault("dtypes", [dtype_name(x.dtype) for x in originals or inputs])
    with np.errstate(all="ignore"):
        result = function(*inputs, **keywords)
    return result if isinstance(result, tuple) else (result,)


def describe(error: BaseException) -> str:
    """An exception from a user's function, with the innermost line that is the user's own."""
    libraries = (str(Path(__file__).parents[1]), sys.prefix + "/lib", sys.base_prefix + "/lib", "<frozen")
    frames = [
        one for one in traceback.extract_tb(error.__traceback__) if not one.filename.startswith(libraries)
    ]
    text = f"{type(error).__name__}: {error}"
    if not frames:
        return text
    return f"{text}\n  at {frames[-1].filename}:{frames[-1].lineno}: {frames[-1].line}".removesuffix(": ")


def _module_at(path: Path) -> ModuleType:
    """Load a file under a unique name, so that many directories can each have a `reference.py`."""
    name = f"opconform_beside_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if name in sys.modules:
        return sys.modules[name]
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    vars(module)["__builtins__"] = vars(builtins) | {"__import__": partial(_import_beside, path)}
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        # Cached bytecode is trusted by size and second, so it can hide a quick one-character edit.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _import_beside(importer: Path, name: str, *context: Any, **options: Any) -> ModuleType:
    """A neighbouring file comes first, even if another directory's file of that name is loaded already."""
    neighbour = importer.parent / f"{name}.py"
    # A backend file is often named after the library that it uses.
    is_library = name in sys.stdlib_module_names or hasattr(sys.modules.get(name), "__path__")
    if neighbour != importer and not is_library and neighbour.is_file():
        return _module_at(neighbour)
    return builtins.__import__(name, *context, **options)
