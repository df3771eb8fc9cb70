"""`triton.language` as the interpreter needs it, during a launch. The compiler needs it unchanged."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partialmethod
from types import SimpleNamespace
from typing import Any

import triton.language as tl
from triton.runtime import interpreter
from triton.runtime.jit import JITFunction

from opconform.devices.triton_emulation import numbers, reductions
from opconform.devices.triton_emulation.memory import LaunchMemory
from opconform.devices.triton_emulation.rewriting import counted_range, interpreted
from opconform.devices.triton_emulation.state import KernelFault

Patch = tuple[Any, str, Any]


@contextmanager
def interpreted_language(memory: LaunchMemory) -> Iterator[None]:
    builder, scope = interpreter.interpreter_builder, interpreter._LangPatchScope()
    for patch in (
        *_patches(),
        (builder, "create_masked_load", memory.load),
        (builder, "create_masked_store", memory.store),
        (builder, "create_atomic_rmw", memory.update),
        (builder, "create_atomic_cas", memory.exchange),
    ):
        scope.set_attr(*patch)
    try:
        yield
    finally:
        scope.restore()


@cache
def _patches() -> list[Patch]:
    """The interpreter's own, which it would search for anew at each launch and each call, and then ours."""
    builder = interpreter.interpreter_builder
    scope = interpreter._patch_lang(SimpleNamespace(__globals__={"tl": tl}))
    interpreter._patch_builtin(tl.core, builder, scope)
    interpreter._patch_lang_core(tl.core, scope)
    patches = [(owner, name, vars(owner)[name]) for owner, name, _ in scope._changes]
    scope.restore()
    for module in (tl, tl.core):
        patches += [
            (module, "reduce", reductions.reduce),
            (module, "associative_scan", reductions.scan),
            (module, "range", counted_range),
        ]
    methods = {name: member for name, member in vars(tl.tensor).items() if isinstance(member, JITFunction)}
    return [
        *patches,
        *((tl.tensor, name, partialmethod(_as_method, member)) for name, member in methods.items()),
        (tl.tensor, "__index__", lambda tensor: int(tensor.handle.data.item())),
        (interpreter, "_get_np_dtype", numbers.numpy_dtype),
        (builder, "options", interpreter.InterpreterOptions(sanitize_overflow=False)),
        (builder, "get_bf16", numbers.bfloat16_constant),
        (builder, "cast_impl", numbers.cast),
        (builder, "create_fp_to_fp", numbers.cast),
        (builder, "create_dot", numbers.dot),
        (builder, "create_extern_elementwise", numbers.libdevice),
        (builder, "create_assume", _assume),
    ]


def _as_method(tensor: Any, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    return interpreted(function)(tensor, *arguments, **keywords)


def _assume(condition: Any) -> None:
    if not condition.data.all():
        raise KernelFault("the condition of tl.assume is false")
