"""Pickling a kernel for a worker, with what cloudpickle cannot: Triton's functions and compiled libraries."""

import ast
import ctypes
import gc
import importlib
import importlib.util
import inspect
import io
import linecache
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from opconform.devices.recognizing import is_compiled, is_loaded_by_path, operator_namespaces, reach_of

_JIT_OPTIONS = ("do_not_specialize", "do_not_specialize_on_alignment", "debug", "noinline", "launch_metadata")


def pickled(value: object, caller: str, reloads_libraries: bool = False) -> bytes:
    """What the caller's module defines goes as it is now. What a worker can import goes by name.

    With `reloads_libraries` a compiled library goes as its path, and so loses any state that it has.
    """
    modules = [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType)
        and module.__name__ == name
        and (name == caller or _is_test_support(name))
    ]
    stream = io.BytesIO()
    with _by_value(modules):
        if reloads_libraries:
            _LibraryPickler(stream).dump(_AfterRegistrations(value))
        else:
            _TritonPickler(stream).dump(value)
    return stream.getvalue()


def _is_test_support(name: str) -> bool:
    """pytest loads such modules from places that are not on the path."""
    last = name.rpartition(".")[2]
    is_test = last == "conftest" or last.startswith("test_") or last.endswith("_test")
    return is_test and (last == "conftest" or PathFinder.find_spec(name.partition(".")[0]) is None)


@contextmanager
def _by_value(modules: list[ModuleType]) -> Iterator[None]:
    added = [
        module for module in modules if module.__name__ not in cloudpickle.list_registry_pickle_by_value()
    ]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


class _TritonPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if not str(kind.__module__).startswith("triton."):
            return super().reducer_override(value)
        if kind.__name__ not in ("JITFunction", "InterpretedFunction", "ConstexprFunction"):
            return super().reducer_override(value)
        function = value.fn
        if function.__module__.startswith("triton."):
            return _imported, (function.__module__, function.__name__)
        if kind.__name__ == "ConstexprFunction":
            decorator, options = "constexpr_function", {}
        else:
            decorator, given = "jit", vars(value).get("kwargs", vars(value))
            options = {name: given[name] for name in _JIT_OPTIONS if name in given}
        # The compiler reads the source, whose annotations and defaults name more than the bytecode does.
        tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
        assert isinstance(tree, ast.FunctionDef)
        names = {node.id for node in ast.walk(tree.args) if isinstance(node, ast.Name)}
        scope = {name: function.__globals__[name] for name in names if name in function.__globals__}
        lines = linecache.getlines(function.__code__.co_filename)
        hooks = {"pre_run_hooks": value.pre_run_hooks} if getattr(value, "pre_run_hooks", None) else None
        return _decorated, (decorator, function, options, scope, lines), hooks


def _imported(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)


def _decorated(
    decorator: str, function: FunctionType, options: dict[str, Any], scope: dict[str, Any], lines: list[str]
) -> Any:
    """The source comes along, since a notebook's cell is in no file."""
    file = function.__code__.co_filename
    linecache.cache[file] = (sum(map(len, lines)), None, lines, file)
    function.__globals__.update(scope)
    return _imported("triton", decorator)(function, **options)


@dataclass(frozen=True)
class _AfterRegistrations:
    """It unpickles as the value, once torch has the operators that it has here."""

    value: object

    def __reduce__(self) -> Any:
        torch = sys.modules.get("torch")
        paths = sorted(torch.ops.loaded_libraries) if torch else []
        return _registered, (paths, reach_of(self.value).registered_namespaces, self.value)


def _registered(paths: list[str], namespaces: set[str], value: object) -> object:
    for path in paths:
        _imported("torch", "ops").load_library(path)
    if missing := namespaces and namespaces - operator_namespaces():
        raise ImportError(f"a new process has no torch.ops.{min(missing)}")
    return value


class _LibraryPickler(_TritonPickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ctypes.CDLL):
            functions = {name: one for name, one in vars(value).items() if isinstance(one, value._FuncPtr)}
            path = str(Path(value._name).resolve()) if "/" in str(value._name) else value._name
            return _library, (type(value), path, {name: _typing(one) for name, one in functions.items()})
        if isinstance(value, ctypes._CFuncPtr) and (library := _library_of(value)):  # type: ignore[attr-defined]
            return _function, (library, vars(value)["__name__"], _typing(value))
        if is_loaded_by_path(value):
            return _extension, (value.__name__, value.__file__, "torch" in sys.modules)
        if isinstance(value, BuiltinFunctionType) and (module := _extension_with(value)):
            return getattr, (module, value.__name__)
        if isinstance(value, type) and issubclass(value, ctypes._Pointer):
            return ctypes.POINTER, (value._type_,)
        if isinstance(value, type) and hasattr(value, "_dtype_") and issubclass(value, ctypes.c_void_p):
            fields = (getattr(value, f"_{name}_") for name in ("dtype", "ndim", "shape", "flags"))
            return _imported("numpy.ctypeslib", "ndpointer"), tuple(fields)
        return super().reducer_override(value)


def _extension_with(function: BuiltinFunctionType) -> ModuleType | None:
    """pybind11's functions hold only the name of their module, which need not be in `sys.modules`."""
    if not is_compiled(function):
        return None
    holders = (one for one in gc.get_referrers(function) if isinstance(one, dict))
    return next(filter(is_loaded_by_path, gc.get_referrers(*holders)), None)


def _library_of(function: Any) -> ctypes.CDLL | None:
    """ctypes keeps it among the objects that the function must keep alive."""
    return next((one for one in (function._objects or {}).values() if isinstance(one, ctypes.CDLL)), None)


def _typing(function: Any) -> dict[str, Any]:
    found = {name: getattr(function, name) for name in ("argtypes", "errcheck")}
    return {name: value for name, value in found.items() if value is not None} | {"restype": function.restype}


def _library(
    kind: Callable[[str], ctypes.CDLL], path: str, typings: dict[str, dict[str, Any]]
) -> ctypes.CDLL:
    library = kind(path)
    for name, typing in typings.items():
        setattr(library, name, _function(library, name, typing))
    return library


def _function(library: ctypes.CDLL, name: str, typing: dict[str, Any]) -> Any:
    function = library[name]
    for attribute, value in typing.items():
        setattr(function, attribute, value)
    return function


def _extension(name: str, path: str, after_torch: bool) -> ModuleType:
    if after_torch:  # An extension of torch links against what torch has loaded.
        importlib.import_module("torch")
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
