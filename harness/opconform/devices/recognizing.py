"""Telling from a kernel's code, without running it, whether it uses Triton, JAX or a compiled library."""

import ctypes
import dis
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from importlib.machinery import ExtensionFileLoader, PathFinder
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

_LIBRARIES = {
    "torch",
    "triton",
    "jax",
    "jaxlib",
    "numpy",
    "scipy",
    "numba",
    "llvmlite",
    "cupy",
    "pytest",
    "_pytest",
}
"""Their own code is not searched."""
_WRAPPERS = {"torch", "functools", "types"}
"""Their objects may hold a user's code. What a `jax.jit` function holds says nothing of what it takes."""
_INSTALLED = tuple({sysconfig.get_path("purelib"), sysconfig.get_path("platlib")})
_TORCH_NAMESPACES = {
    "aten",
    "prims",
    "prim",
    "quantized",
    "mkldnn",
    "mkl",
    "onednn",
    "higher_order",
    "sparse",
}
_FROM_NUMPY = {"from_numpy", "numpy", "device_get"}
_MOST_OBJECTS = 20_000
_LONGEST_CONTAINER = 256


@dataclass
class Reach:
    """What a function refers to, by itself or through the functions, classes and objects that it names."""

    launches_triton: bool = False
    calls_compiled_library: bool = False
    """Through ctypes or cffi, or as an extension module that cannot be imported by its name."""
    packages: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)

    @property
    def converts_numpy(self) -> bool:
        return bool(self.names & _FROM_NUMPY)

    @property
    def arrays(self) -> str | None:
        """The library whose arrays it plainly takes. One that converts NumPy's arrays itself takes those."""
        if self.converts_numpy:
            return None
        if self.launches_triton:
            return "torch"
        is_jax = self.packages & {"jax", "jaxlib"} and not self.packages & {"numpy", "torch"}
        return "jax" if is_jax else None

    @property
    def registered_namespaces(self) -> set[str]:
        """Those in `torch.ops` that it names, and that are not torch's own."""
        return self.names & operator_namespaces() - _TORCH_NAMESPACES if "ops" in self.names else set()


def operator_namespaces() -> set[str]:
    torch = sys.modules.get("torch")
    return {name.partition("::")[0] for name in torch._C._dispatch_get_all_op_names()} if torch else set()


def is_loaded_by_path(value: object) -> bool:
    """Whether it is a compiled module that a new process could not import, as torch's `load_inline` makes."""
    spec = _attributes(value).get("__spec__") if issubclass(type(value), ModuleType) else None
    if spec is None or not isinstance(spec.loader, ExtensionFileLoader) or "." in spec.name:
        return False
    found = PathFinder.find_spec(spec.name)
    return found is None or found.origin != spec.origin


def is_compiled(value: Any) -> bool:
    kind = type(value)
    if kind is BuiltinFunctionType:
        module = sys.modules.get(value.__module__)
        return module is None or is_loaded_by_path(module) if value.__module__ else False
    if issubclass(kind, ctypes.CDLL | ctypes._CFuncPtr):  # type: ignore[attr-defined]
        return True
    return (
        is_loaded_by_path(value)
        or _package_of(value) in ("cffi", "_cffi_backend")
        or kind.__name__ == "CustomOpDef"
    )


def reach_of(*functions: object) -> Reach:
    reach, waiting = Reach(), list(functions)
    seen: dict[int, object] = {}
    kernel_type = getattr(sys.modules.get("triton"), "KernelInterface", ())
    while waiting and len(seen) < _MOST_OBJECTS:
        if id(value := waiting.pop(0)) in seen:
            continue
        seen[id(value)] = value
        if issubclass(type(value), kernel_type):
            reach.launches_triton = True
        elif type(value).__module__ == "torch._ops" and (name := _operator_name(value)):
            reach.names |= {"ops", name}
        else:
            reach.calls_compiled_library |= is_compiled(value)
            reach.packages.add(_package_of(value))
            waiting += _referred_to_by(value, reach.names)
    return reach


def _operator_name(value: object) -> str | None:
    """The namespace of an object from `torch.ops`."""
    known = _attributes(value)
    name = known.get("_qualified_op_name") or known.get("_name") or known.get("name")
    return name and str(name).partition("::")[0]


def _package_of(value: object) -> str:
    if type(value) is FunctionType:
        return str(value.__globals__.get("__name__")).partition(".")[0]
    kind = value if issubclass(type(value), type) else type(value)
    name = _attributes(value).get("__name__") if issubclass(type(value), ModuleType) else kind.__module__
    return str(name).partition(".")[0]


def _attributes(value: object) -> dict[str, Any]:
    """Without running a `__getattr__`, which may import or raise."""
    with suppress(AttributeError):
        return dict(object.__getattribute__(value, "__dict__"))
    return {}


def _is_library(value: object) -> bool:
    package = _package_of(value)
    return package in _LIBRARIES or package in sys.stdlib_module_names


def _referred_to_by(value: Any, names: set[str]) -> Iterator[object]:
    kind = type(value)
    if kind is FunctionType:
        yield from _used_by(value, names)
    elif kind is MethodType:
        yield from (value.__func__, value.__self__)
    elif kind in (staticmethod, classmethod):
        yield value.__func__
    elif kind is partial:
        yield from (value.func, *value.args, *value.keywords.values())
    elif issubclass(kind, list | tuple | dict):
        if len(value) <= _LONGEST_CONTAINER:
            yield from dict.values(value) if issubclass(kind, dict) else value
    elif issubclass(kind, type):
        for base in value.__mro__:
            yield from () if _is_library(base) else vars(base).values()
    elif not issubclass(kind, ModuleType) and (not _is_library(value) or _package_of(value) in _WRAPPERS):
        yield from (kind, *_attributes(value).values())


def _used_by(function: FunctionType, names: set[str]) -> Iterator[object]:
    """A decorator of a library or of the harness holds the user's function in its closure."""
    named: list[Any] = list(function.__defaults__ or ())
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # It is empty.
            named.append(cell.cell_contents)
    if _is_library(function) or _package_of(function) == "opconform":
        yield from named
        return
    codes = list(_codes_in(function.__code__))
    own = {name for code in codes for name in code.co_names}
    for step in (step for code in codes for step in dis.get_instructions(code)):
        if step.opname in ("LOAD_GLOBAL", "IMPORT_NAME"):
            named.append(
                (function.__globals__ if step.opname == "LOAD_GLOBAL" else sys.modules).get(step.argval)
            )
    if function.__code__.co_filename.startswith(_INSTALLED):
        # A package's registries hold every kernel that it has, whether this function would run it or not.
        named = [value for value in named if not issubclass(type(value), dict)]
    else:
        names |= own
    modules = set()
    for value in named:
        yield value
        if issubclass(type(value), ModuleType) and not _is_library(value) and id(value) not in modules:
            modules.add(id(value))
            named += [attribute for name, attribute in _attributes(value).items() if name in own]


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)
